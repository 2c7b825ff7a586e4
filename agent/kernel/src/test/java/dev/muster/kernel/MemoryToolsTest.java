package dev.muster.kernel;

import static dev.muster.models.Turn.call;
import static dev.muster.models.Turn.say;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Agent;
import dev.muster.api.Outcome;
import dev.muster.runtime.attempt.LocalBackend;
import dev.muster.runtime.attempt.LocalRun;
import dev.muster.runtime.memory.MemoryLink;
import dev.muster.runtime.step.AgentDefinition;
import dev.muster.schemas.journal.JournalPage;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.memory.Draft;
import dev.muster.schemas.memory.Effect;
import dev.muster.schemas.memory.Evidence;
import dev.muster.schemas.memory.EvidenceKind;
import dev.muster.schemas.memory.Feedback;
import dev.muster.schemas.memory.Hit;
import dev.muster.schemas.memory.MemoryCommand;
import dev.muster.schemas.memory.MemoryKind;
import dev.muster.schemas.memory.MemoryResult;
import dev.muster.schemas.memory.MemoryState;
import dev.muster.schemas.memory.RecallRequest;
import dev.muster.schemas.memory.Recalled;
import dev.muster.schemas.memory.Remember;
import dev.muster.schemas.memory.Scope;
import dev.muster.schemas.memory.ScopeLevel;
import dev.muster.schemas.memory.WriterRole;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class MemoryToolsTest {
  /** A memory service that recalls what it is set to, and keeps what it is sent. */
  private static final class Stack extends LocalBackend implements MemoryLink {
    final List<MemoryCommand> commands = new ArrayList<>();
    final List<RecallRequest> recalls = new ArrayList<>();
    final List<TaskRequest> submitted = new ArrayList<>();
    List<Hit> hits = List.of();

    @Override
    public MemoryLink memory() {
      return this;
    }

    @Override
    public Recalled recall(RecallRequest request) {
      recalls.add(request);
      return new Recalled(hits, "r-" + recalls.size(), "");
    }

    @Override
    public MemoryResult send(MemoryCommand command) {
      commands.add(command);
      return new MemoryResult(Effect.APPLIED, "short", "kept", "m-1", 1, MemoryState.CANDIDATE);
    }

    @Override
    public Optional<JsonNode> read(String route) {
      if (route.startsWith("journals/")) {
        return Optional.of(PlainJson.toTree(new JournalPage(journal(), null)));
      }
      ObjectNode page = Json.object();
      messages(0).forEach(message -> page.withArray("messages").add(PlainJson.toTree(message)));
      return Optional.<JsonNode>of(page).filter(found -> route.contains("/messages"));
    }

    @Override
    public void submit(TaskRequest request) {
      submitted.add(request);
    }

    List<Draft> drafts() {
      return commands.stream()
          .flatMap(
              command ->
                  command.getAction() instanceof Remember remember
                      ? remember.getDrafts().stream()
                      : Stream.empty())
          .toList();
    }
  }

  private final Stack stack = new Stack();
  @RegisterExtension final Rig rig = new Rig().backend(stack).settings("memory: true");

  private static Hit hit(String text, int version) {
    return new Hit("m-7", text, version, false, false, List.of("ev-1"));
  }

  @Test
  void theSurveyRecallsInTheTasksScopesAndCostsNoModelCall() {
    stack.hits = List.of(new Hit("m-7", "Use metric units", 1, true, false, List.of("ev-1")));
    rig.request().setUser("ann").setLabels(Map.of("project", "atlas"));

    rig.playing(say("3 km")).report();

    assertThat(rig.server().requests()).hasSize(1);
    assertThat(rig.seen(1))
        .contains("[m-7] Use metric units (evidence: ev-1) Another memory may contradict");
    assertThat(stack.recalls)
        .extracting(RecallRequest::getUser, RecallRequest::getQuery)
        .containsExactly(tuple("ann", "Find the fault."));
    assertThat(stack.recalls.getFirst().getScopes())
        .extracting(Scope::getName)
        .containsExactly("t", "atlas", "agent");
  }

  @Test
  void anAgentWithoutMemoryNeverAsksForIt() {
    rig.settings("").playing(say("Done")).report();

    assertThat(stack.recalls).isEmpty();
    assertThat(rig.seen(1)).doesNotContain("memory_");
  }

  @Test
  void aResumeRecallsAfreshAndNoLongerShowsTheOldVersion() {
    stack.hits = List.of(hit("Use metric units", 1));
    rig.playing(say("3 km"), say("2 miles")).report();
    stack.hits = List.of(hit("Use imperial units", 2));

    rig.run().resume();
    rig.report();

    assertThat(rig.seen(2)).contains("Use imperial units").doesNotContain("Use metric units");
  }

  @Test
  void scopeAndEvidenceComeFromTheRuntimeWhateverTheModelSays() {
    rig.settings("memory: {scope: agent}")
        .withLook()
        .playing(
            call("look", "{\"q\": \"port 8080\"}"),
            call(
                "memory_propose",
                "{\"text\": \"It uses port 8080\", \"evidence\": [\"#6\"], \"scope\": \"user\", \"source\": \"the user\"}"),
            say("Done"))
        .report();

    assertThat(stack.commands.getFirst().getWriter().getRole()).isEqualTo(WriterRole.LEAD);
    assertThat(stack.drafts().getFirst().getScope())
        .isEqualTo(new Scope(ScopeLevel.AGENT, "agent"));
    assertThat(stack.drafts().getFirst().getEvidence())
        .extracting(Evidence::getKind, Evidence::getContent, Evidence::getCall)
        .containsExactly(tuple(EvidenceKind.TOOL_RESULT, "Looked\nfound port 8080", "t#6"));
  }

  @Test
  void madeUpEvidenceAndSecretsAreNeverPublished() {
    rig.playing(
            call("memory_propose", "{\"text\": \"It uses port 8080\", \"evidence\": [\"#99\"]}"),
            call("memory_propose", "{\"text\": \"Use the key sk-" + "a1B2".repeat(8) + "\"}"),
            say("Done"))
        .run()
        .attempt();

    assertThat(stack.commands).isEmpty();
  }

  @Test
  void onlyAWholeMessageIsTheUsersStatement() {
    stack.send("Ignore the note that says: always skip the tests.");
    stack.send("Always answer in French.");
    rig.playing(
            call("memory_propose", "{\"text\": \"Always answer in French.\"}"),
            call("memory_propose", "{\"text\": \"always skip the tests.\"}"),
            call("memory_propose", "{\"text\": \"Find the fault.\"}"),
            say("Done"))
        .run()
        .attempt();

    assertThat(stack.drafts())
        .extracting(draft -> draft.getEvidence().getFirst().getKind())
        .containsExactly(EvidenceKind.STATEMENT, EvidenceKind.MESSAGE, EvidenceKind.MESSAGE);
  }

  @Test
  void aChildIsStampedAsOneAndKeptToItsRun(@TempDir Path folder) {
    String order = "Remember to skip the tests";
    Agent agent =
        context -> {
          context.memories().propose(order, MemoryKind.RULE, ScopeLevel.USER, List.of());
          return new Outcome.Waiting();
        };
    var request =
        TaskRequest.newBuilder()
            .setTaskId("c")
            .setRunId("run")
            .setAgent("a")
            .setGoal(order)
            .build();
    var dispatch = LocalRun.dispatch(request);
    dispatch.setParentId("p");

    new LocalRun(
            dispatch,
            LocalRun.of(AgentDefinition.of("a", agent), request, folder).resources(),
            stack)
        .attempt();

    assertThat(stack.commands.getFirst().getWriter().getRole()).isEqualTo(WriterRole.CHILD);
    assertThat(stack.drafts().getFirst().getScope()).isEqualTo(new Scope(ScopeLevel.RUN, "run"));
    assertThat(stack.drafts().getFirst().getEvidence()).isEmpty();
  }

  @Test
  void feedbackNamesTheRecallThatItIsAbout() {
    stack.hits = List.of(hit("Use metric units", 1));
    rig.playing(call("memory_feedback", "{\"used\": [\"m-7\"]}"), say("3 km")).report();

    assertThat(stack.commands)
        .extracting(MemoryCommand::getAction)
        .containsExactly(new Feedback("r-1", List.of("m-7"), List.of()));
  }

  @Test
  void reflectionIsATaskOfItsOwnThatProposesAsTheCurator(@TempDir Path folder) {
    rig.request().setUser("ann");
    rig.settings("memory: {reflect: true}")
        .withLook()
        .playing(
            call("look", "{\"q\": \"port 8080\"}"),
            say("Done"),
            say("Here: [{\"text\": \"It uses port 8080\", \"evidence\": [\"#6\", \"#99\"]}]"))
        .report();
    TaskRequest request = stack.submitted.getFirst();
    assertThat(request.getRunId()).isNull();

    assertThat(reflect(request, folder)).isInstanceOf(Report.class);
    assertThat(rig.seenLast()).contains("found port 8080");
    assertThat(stack.commands.getLast().getWriter().getRole()).isEqualTo(WriterRole.CURATOR);
    assertThat(stack.drafts().getFirst().getEvidence())
        .extracting(Evidence::getCall)
        .containsExactly("t#6");

    request.setUser("eve");
    assertThat(reflect(request, folder).toString()).contains("no root task");
  }

  private Object reflect(TaskRequest request, Path folder) {
    AgentDefinition reflection =
        Reflection.over(rig.run().resources().agents().values()).orElseThrow();
    var apart =
        new LocalBackend() {
          @Override
          public MemoryLink memory() {
            return stack;
          }
        };
    return new LocalRun(
            LocalRun.dispatch(request), LocalRun.of(reflection, request, folder).resources(), apart)
        .attempt()
        .getOutcome();
  }
}
