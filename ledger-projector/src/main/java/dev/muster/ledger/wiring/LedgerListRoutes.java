package dev.muster.ledger.wiring;

import static java.util.Objects.requireNonNullElse;

import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Query;
import dev.muster.kit.http.Replies;
import dev.muster.kit.http.Serves;
import dev.muster.kit.streams.CommittedState;
import dev.muster.kit.streams.StreamsService;
import dev.muster.ledger.rules.LedgerReader;
import dev.muster.ledger.topology.LedgerProjection;
import dev.muster.schemas.ledger.LedgerState;
import dev.muster.schemas.routes.Route;
import io.micronaut.context.annotation.Requires;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import jakarta.inject.Named;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lists the ledgers. */
@Controller
@Requires(property = LedgerWiring.ROLE, value = "true")
@ExecuteOn(TaskExecutors.BLOCKING)
final class LedgerListRoutes {
  private static final Pattern CURSOR = Pattern.compile("(\\d{1,6}):(.+)?", Pattern.DOTALL);

  private final CommittedState state;

  LedgerListRoutes(@Named(LedgerProjection.NAME) StreamsService service) {
    this.state = service.state();
  }

  /** A page is of one partition, so that one instance can answer it. It may be empty. */
  @Serves(Route.LEDGERS)
  HttpResponse<byte[]> list(Query asked) {
    Matcher cursor = CURSOR.matcher(requireNonNullElse(asked.text("after"), "0:"));
    if (!cursor.matches() || Integer.parseInt(cursor.group(1)) >= state.partitions()) {
      throw ApiException.badRequest("after must be the value that the page before gave as next");
    }
    int partition = Integer.parseInt(cursor.group(1));
    List<LedgerState> ledgers =
        state.read(
            partition, null, view -> LedgerReader.ledgers(view, cursor.group(2), asked.limit()));
    if (ledgers.size() == asked.limit()) {
      return Replies.page("ledgers", ledgers, partition + ":" + ledgers.getLast().getName());
    }
    return Replies.page(
        "ledgers", ledgers, partition + 1 < state.partitions() ? (partition + 1) + ":" : null);
  }
}
