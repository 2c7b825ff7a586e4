package dev.muster.index.wiring;

import dev.muster.index.feed.IndexService;
import dev.muster.index.store.CostTotals;
import dev.muster.index.store.TaskFilter;
import dev.muster.kit.http.Query;
import dev.muster.kit.http.Replies;
import dev.muster.kit.http.Serves;
import dev.muster.schemas.index.FailureGroups;
import dev.muster.schemas.index.TaskMatches;
import dev.muster.schemas.routes.Route;
import io.micronaut.context.annotation.Requires;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.util.Objects;

@Controller
@Requires(property = IndexWiring.ROLE, value = "true")
@ExecuteOn(TaskExecutors.BLOCKING)
final class SearchRoutes {
  private final IndexService index;

  SearchRoutes(IndexService index) {
    this.index = index;
  }

  @Serves(Route.SEARCH_TASKS)
  HttpResponse<byte[]> tasks(Query asked) throws InterruptedException {
    TaskFilter filter = FilterParameters.filter(asked::all);
    Long after = asked.number("after");
    int limit = asked.limit();
    return Replies.json(index.<TaskMatches>search(search -> search.tasks(filter, after, limit)));
  }

  @Serves(Route.SEARCH_FAILURES)
  HttpResponse<byte[]> failures(Query asked) throws InterruptedException {
    TaskFilter filter = FilterParameters.filter(asked::all);
    int limit = asked.limit();
    return Replies.json(index.<FailureGroups>search(search -> search.failures(filter, limit)));
  }

  @Serves(Route.COSTS)
  HttpResponse<byte[]> costs(Query asked) throws InterruptedException {
    var totals =
        new CostTotals(
            Objects.requireNonNullElse(asked.text("by"), "agent"),
            FilterParameters.span(asked::all),
            asked.flag("daily"));
    return Replies.page("groups", index.search(search -> search.costs(totals)), null);
  }
}
