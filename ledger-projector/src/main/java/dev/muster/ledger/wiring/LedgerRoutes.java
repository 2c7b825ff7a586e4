package dev.muster.ledger.wiring;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.kit.access.Caller;
import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Query;
import dev.muster.kit.http.Replies;
import dev.muster.kit.http.Serves;
import dev.muster.kit.streams.CommittedState;
import dev.muster.kit.streams.StreamsService;
import dev.muster.ledger.rules.LedgerReader;
import dev.muster.ledger.rules.RowFilter;
import dev.muster.ledger.topology.LedgerProjection;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.Author;
import dev.muster.schemas.ledger.LedgerCommand;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.ledger.ResolveCell;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import io.micronaut.context.annotation.Requires;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.HttpStatus;
import io.micronaut.http.annotation.Body;
import io.micronaut.http.annotation.Controller;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import jakarta.inject.Named;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.producer.Producer;
import org.jspecify.annotations.Nullable;

/**
 * With {@code offset}, an answer includes every command up to that offset of the ledger's
 * partition.
 */
@Controller
@Requires(property = LedgerWiring.ROLE, value = "true")
@ExecuteOn(TaskExecutors.BLOCKING)
final class LedgerRoutes {
  private static final int PUBLISH_SECONDS = 30;

  private final CommittedState state;
  private final Connection connection;

  LedgerRoutes(@Named(LedgerProjection.NAME) StreamsService service, Connection connection) {
    this.state = service.state();
    this.connection = connection;
  }

  @Serves(Route.LEDGER_TABLES)
  HttpResponse<byte[]> tables(String ledger, Query asked) {
    return reply(ledger, asked, "", LedgerReader::state);
  }

  @Serves(Route.LEDGER_ROWS)
  HttpResponse<byte[]> rows(String ledger, Query asked) {
    var filter =
        new RowFilter(
            asked.text("table"),
            where(asked.all("where")),
            asked.flag("incomplete"),
            asked.flag("conflicts"));
    return reply(ledger, asked, "", reader -> reader.rows(filter, after(asked), asked.limit()));
  }

  @Serves(Route.LEDGER_CHANGES)
  HttpResponse<byte[]> changes(String ledger, Query asked) {
    Long row = asked.number("row");
    if (row == null && asked.text("table") != null) {
      throw ApiException.badRequest(
          "table goes with row; without them, the changes of all tables come in one sequence");
    }
    return reply(
        ledger,
        asked,
        "",
        reader ->
            row == null
                ? reader.changes(after(asked), asked.limit())
                : reader.history(asked.text("table"), row, after(asked), asked.limit()));
  }

  @Serves(Route.LEDGER_BATCH)
  HttpResponse<byte[]> unfinished(String ledger, String taskId, Query asked) {
    long admitted = Objects.requireNonNullElse(asked.number("admitted"), -1L);
    return reply(
        ledger,
        asked,
        "such batch in the ",
        reader -> reader.unfinished(taskId, admitted, after(asked), asked.limit()));
  }

  @Serves(Route.LEDGER_RECEIPT)
  HttpResponse<byte[]> receipt(String ledger, String id, Query asked) {
    Long written = asked.number("partition");
    if (written != null && written != state.partitionOf(ledger)) {
      throw ApiException.badRequest(
          "the ledger has moved, since the partitions of its topic were changed");
    }
    return reply(ledger, asked, "such receipt in the ", reader -> reader.receipt(id));
  }

  @Serves(Route.LEDGER_RESOLVE)
  HttpResponse<byte[]> resolve(String ledger, @Body byte[] body, HttpRequest<?> request)
      throws InterruptedException {
    if (body.length > Limits.REQUEST_BYTES) {
      throw ApiException.badRequest("the body is over " + Limits.REQUEST_BYTES + " bytes");
    }
    ResolveCell resolve = PlainJson.fromText(new String(body, UTF_8), ResolveCell.class);
    // Reading first sends the request on to the ledger's owner while nothing has been published.
    read(ledger, null, "", LedgerReader::state);
    Author person = Author.newBuilder().setAgent(Caller.of(request).principal()).build();
    var command = new LedgerCommand(UUID.randomUUID().toString(), ledger, person, resolve, null);
    LedgerReceipt receipt =
        read(
            ledger, publish(command), "receipt in the ", reader -> reader.receipt(command.getId()));
    if (receipt.getRefusal() != null) {
      throw new ApiException(
          HttpStatus.UNPROCESSABLE_ENTITY, receipt.getRefusal(), receipt.getMessage());
    }
    return Replies.json(receipt);
  }

  private long publish(LedgerCommand command) throws InterruptedException {
    // People resolve seldom, so no producer is kept open for them.
    Producer<String, byte[]> producer = connection.producer();
    try {
      return producer
          .send(connection.record(Topic.LEDGER_COMMANDS, command.getLedger(), command))
          .get(PUBLISH_SECONDS, TimeUnit.SECONDS)
          .offset();
    } catch (ExecutionException | TimeoutException e) {
      throw ApiException.unavailable(
          "Kafka did not confirm the command; look at the row before you try again");
    } finally {
      producer.close(Duration.ZERO);
    }
  }

  private <T extends SpecificRecord> HttpResponse<byte[]> reply(
      String ledger, Query asked, String what, Function<LedgerReader, Optional<T>> query) {
    return Replies.json(read(ledger, asked.number("offset"), what, query));
  }

  private <T> T read(
      String ledger,
      @Nullable Long offset,
      String what,
      Function<LedgerReader, Optional<T>> query) {
    return state
        .read(ledger, offset, view -> query.apply(new LedgerReader(view, ledger)))
        .orElseThrow(
            () ->
                ApiException.notFound("there is no " + what + "ledger " + Spelling.quote(ledger)));
  }

  private static long after(Query asked) {
    return Objects.requireNonNullElse(asked.number("after"), 0L);
  }

  private static Map<String, String> where(List<String> conditions) {
    var where = new LinkedHashMap<String, String>();
    for (String condition : conditions) {
      String[] parts = condition.split("=", 2);
      if (parts.length < 2 || where.put(parts[0], parts[1]) != null) {
        throw ApiException.badRequest(
            "where takes COLUMN=VALUE, once for a column, not " + Spelling.quote(condition));
      }
    }
    return where;
  }
}
