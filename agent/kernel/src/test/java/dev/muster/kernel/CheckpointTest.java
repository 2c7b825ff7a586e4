package dev.muster.kernel;

import static dev.muster.models.Turn.call;
import static dev.muster.models.Turn.say;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.Effect;
import dev.muster.api.ToolResult;
import dev.muster.models.Turn;
import dev.muster.runtime.attempt.LocalBackend;
import dev.muster.runtime.step.Checkpoints;
import dev.muster.schemas.journal.Checkpointed;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.Payload;
import dev.muster.schemas.journal.Started;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A task that waits after many steps. The rig replays each from its start, to the same contexts.
 */
class CheckpointTest {
  private static final String STORED = "/dev/muster/kernel/checkpoint.json";
  private static final Turn ASK = call("ask_person", "{'question':'Go on?'}");
  private static final Turn PAY = call("pay", "{'invoice':'a1'}");

  private final FromCheckpoint backend = new FromCheckpoint();
  private final List<Turn> turns = new ArrayList<>();

  @RegisterExtension final Rig rig = new Rig().withLook().backend(backend).settings("ask: true");

  /** Gives an attempt what a worker would read. */
  private static final class FromCheckpoint extends LocalBackend {
    final List<Integer> entriesRead = new ArrayList<>();
    final List<dev.muster.schemas.task.Turn> conversation = new ArrayList<>();

    @Override
    public List<dev.muster.schemas.task.Turn> turns() {
      return conversation;
    }

    @Override
    public List<JournalEntry> open(JournalEntry started) {
      List<JournalEntry> all = super.open(started);
      int generation = ((Started) started.getBody()).getDispatch().getGeneration();
      int from =
          IntStream.range(0, all.size())
              .filter(i -> all.get(i).getBody() instanceof Checkpointed)
              .max()
              .stream()
              .filter(i -> !Checkpoints.isOutdated(all.get(i), generation))
              .findAny()
              .orElse(0);
      entriesRead.add(all.size() - from);
      return all.subList(from, all.size());
    }
  }

  private List<Checkpointed> checkpoints() {
    return backend.journal().stream()
        .map(JournalEntry::getBody)
        .filter(Checkpointed.class::isInstance)
        .map(Checkpointed.class::cast)
        .toList();
  }

  private Turn look() {
    return call("look", "{'q':'" + turns.size() + "'}");
  }

  private void addEnoughStepsForACheckpoint() {
    IntStream.range(0, KernelCheckpoint.LEAST_STEPS / 2).forEach(i -> turns.add(look()));
  }

  /** The first answer leads to a checkpoint, and the second to an attempt that starts from it. */
  private void addCheckpointAndRestart() {
    addEnoughStepsForACheckpoint();
    turns.addAll(
        List.of(
            question(), look(), call("ask_person", "{'question':'And " + turns.size() + "?'}")));
  }

  private Turn question() {
    return call("ask_person", "{'question':'Go on after " + turns.size() + "?'}");
  }

  private void playThen(Turn... last) {
    turns.addAll(List.of(last));
    rig.playing(turns.toArray(Turn[]::new));
  }

  private void answer(int times) {
    for (int i = 0; i < times; i++) {
      rig.parked();
      backend.send("Yes " + backend.entriesRead.size());
    }
  }

  private void withPay() {
    rig.tool(
        Rig.spec("pay").effect(Effect.EXTERNAL).approval(false).sensitive(true),
        arguments -> ToolResult.of("Paid", TextNode.valueOf("receipt-77")));
  }

  private long payments() {
    return rig.made().stream().filter(call -> call.startsWith("pay")).count();
  }

  @Test
  void aLateWakeUpReadsNoMoreOfTheJournalThanAnEarlyOne() {
    for (int i = 0; i < 60; i++) {
      turns.addAll(List.of(look(), question()));
    }
    playThen(say("The first look found 0 [#3]."));
    answer(60);

    Report report = rig.report();

    assertThat(Collections.max(backend.entriesRead.subList(30, 60)))
        .isLessThanOrEqualTo(Collections.max(backend.entriesRead.subList(0, 30)))
        .isLessThan(backend.journal().size() / 3);
    assertThat(report.getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(report.getFacts().getFirst().getRaw()).contains("found 0");
    assertThat(rig.made()).hasSize(60);
  }

  @Test
  void aConversationsEarlierTurnsStayAsTheyWereFirstShown() {
    rig.request().setConversation("c");
    backend.conversation.add(
        PlainJson.fromReply(
            PlainJson.parse(
                """
        {"number": 1, "task_id": "first", "agent": "agent", "goal": "Order 5521.",
         "status": "SUCCEEDED", "reason": "REPORTED", "summary": "Noted."}"""),
            dev.muster.schemas.task.Turn.class));
    addCheckpointAndRestart();
    playThen(say("Done."));
    answer(2);
    backend.conversation.clear();

    rig.report();

    assertThat(checkpoints()).isNotEmpty();
    assertThat(rig.seenLast()).containsOnlyOnce("Order 5521.");
  }

  @Test
  void aTaskThatNeverWaitsWritesNone() {
    addEnoughStepsForACheckpoint();
    addEnoughStepsForACheckpoint();
    playThen(say("Done."));

    rig.report();

    assertThat(checkpoints()).isEmpty();
  }

  @Test
  void aWriteFromBeforeItIsStillUndone(@TempDir Path folder) {
    rig.in(folder, "write_file").settings("ask: true\nchecks: [{only_changes: ['*.md']}]");
    turns.add(call("write_file", "{'path':'run.sh','content':'true'}"));
    addCheckpointAndRestart();
    playThen(say("Done."), say("Done."));
    answer(2);

    assertThat(rig.report().getReason()).isEqualTo(Reason.VERIFICATION_FAILED);
    assertThat(checkpoints()).hasSize(1);
    assertThat(folder.resolve("run.sh")).doesNotExist();
  }

  @Test
  void aResumedModelDoesNotPayAgainAcrossCheckpointsAndNoneShowsASensitiveResult() {
    withPay();
    turns.add(PAY);
    addCheckpointAndRestart();
    turns.add(say("[not done] No receipt."));
    addCheckpointAndRestart();
    playThen(PAY, say("Paid."));
    answer(2);
    rig.report();
    rig.run().resume();
    answer(2);

    assertThat(rig.report().getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(checkpoints()).extracting(Checkpointed::getGeneration).contains(1, 2);
    assertThat(payments()).isOne();
    assertThat(backend.journal().toString()).doesNotContain("receipt-77");
  }

  @Test
  void aCallAfterItIsNotTakenForOneOfAnEarlierTry() {
    withPay();
    addEnoughStepsForACheckpoint();
    turns.addAll(List.of(question(), PAY, ASK));
    playThen(PAY, say("Paid twice."));
    answer(2);

    rig.report();

    assertThat(checkpoints()).hasSize(1);
    assertThat(payments()).isEqualTo(2);
  }

  /** The stored one must open in every release: give a field that you rename a JsonAlias. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLeadKeepsItsChildrenAndTheirGaps(boolean stored) throws IOException {
    rig.delegates("scout");
    turns.add(call("delegate", "{'tasks':[{'agent':'scout','goal':'Count'}]}"));
    turns.add(call("follow_up", "{'gap':'g1','action':'resume','closes_when':'counted'}"));
    addCheckpointAndRestart();
    playThen(say("Not counted."));
    for (int generation = 1; generation <= 2; generation++) {
      rig.parked();
      backend.deliver(
          Report.newBuilder()
              .setTaskId(
                  backend.spawns().getFirst().getChildren().getFirst().getRequest().getTaskId())
              .setGeneration(generation)
              .setStatus(Status.PARTIAL)
              .setGaps(List.of(new Gap("rack 7", "locked")))
              .build());
    }
    answer(2);
    if (stored) {
      checkpoints().getFirst().setState(new Payload(IOUtils.resourceToString(STORED, UTF_8), null));
    }

    Report report = stored ? rig.run().report() : rig.report();

    assertThat(checkpoints()).hasSize(1);
    assertThat(report.getStatus()).isEqualTo(Status.PARTIAL);
    assertThat(report.getGaps()).extracting(Gap::getWhat).containsExactly("rack 7");
  }
}
