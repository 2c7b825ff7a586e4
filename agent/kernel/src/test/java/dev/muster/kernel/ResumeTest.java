package dev.muster.kernel;

import static dev.muster.models.Turn.call;
import static dev.muster.models.Turn.say;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.runtime.attempt.LocalBackend;
import dev.muster.runtime.ledger.LedgerLink;
import dev.muster.runtime.step.AttemptAbort;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.ledger.LedgerCommand;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.ledger.WriteRows;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Kills a model agent ahead of each journal entry, and lets another attempt finish. */
class ResumeTest {
  private static final List<Turn> TURNS =
      List.of(write("a"), call("look", "{'q':'b'}"), write("b"), say("Done."));

  @RegisterExtension final Rig rig = new Rig();

  /** Loses every entry from the chosen one on. Its ledger applies a command's id only once. */
  private static final class Dying extends LocalBackend implements LedgerLink {
    final Map<String, String> rows = new LinkedHashMap<>();
    volatile int entriesLeft = Integer.MAX_VALUE;

    @Override
    public Future<?> append(JournalEntry entry) {
      if (entriesLeft-- <= 0) {
        throw AttemptAbort.failed(ErrorClass.CRASHED, "died");
      }
      return super.append(entry);
    }

    @Override
    public LedgerLink ledger() {
      return this;
    }

    @Override
    public Optional<LedgerReceipt> send(LedgerCommand command) {
      rows.putIfAbsent(command.getId(), ((WriteRows) command.getAction()).getRows());
      return Optional.of(LedgerReceipt.newBuilder().setId(command.getId()).build());
    }

    @Override
    public Optional<JsonNode> read(String ledger, String route) {
      return Optional.empty();
    }
  }

  private static Turn write(String host) {
    return call("ledger_write", "{'table':'hosts','rows':[{'host':'" + host + "'}]}");
  }

  private static Turn next(JsonNode request) {
    return TURNS.get(request.findValues("tool_call_id").size());
  }

  private static Dying prepare(Rig rig) {
    var backend = new Dying();
    rig.serving(new ScriptedServer(Provider.OPENAI, ResumeTest::next))
        .withLook()
        .settings("ledger: true")
        .backend(backend);
    return backend;
  }

  @Test
  void aHaltedTaskThatWroteRowsIsPartial() {
    rig.playing(write("db1")).settings("ledger: true").backend(new Dying());

    Report report = rig.report();

    assertThat(report.getSummary()).startsWith("Stopped");
    assertThat(report.getStatus()).isEqualTo(Status.PARTIAL);
  }

  static IntStream entriesBeforeTheCrash() {
    var undisturbed = new Rig();
    Dying backend = prepare(undisturbed);
    undisturbed.report();
    undisturbed.server().close();
    return IntStream.range(0, (int) backend.journal().stream().skip(1).count() - 1);
  }

  @ParameterizedTest
  @MethodSource("entriesBeforeTheCrash")
  void theLedgerIsThatOfAnUndisturbedRunAndNoAnsweredCallIsMadeAgain(int entries) {
    Dying backend = prepare(rig);
    backend.entriesLeft = entries;
    rig.failure();
    int asked = rig.server().requests().size();
    long answered =
        backend.journal().stream()
            .filter(
                entry ->
                    entry.getBody() instanceof Committed step
                        && step.getStep().getName().equals(ModelAgent.MODEL_STEP))
            .count();
    backend.entriesLeft = Integer.MAX_VALUE;

    Report report = rig.report();

    assertThat(report.getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(backend.rows.values()).containsExactly("[{\"host\":\"a\"}]", "[{\"host\":\"b\"}]");
    assertThat(rig.server().requests().size() - asked).isEqualTo(TURNS.size() - answered);
    assertThat(report.getUsage().getTokens()).isGreaterThanOrEqualTo(rig.server().tokens());
  }
}
