package dev.muster.runtime.attempt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.api.Agent;
import dev.muster.api.Meter;
import dev.muster.api.Outcome;
import dev.muster.runtime.step.AgentDefinition;
import dev.muster.schemas.task.Artifact;
import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Verdict;
import dev.muster.schemas.wire.AvroBinary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReportReviewTest {
  private static final String SCHEMA = "{\"type\":\"object\",\"required\":[\"price\"]}";

  private static TaskRequest.Builder request() {
    return TaskRequest.newBuilder()
        .setTaskId("t")
        .setAgent("a")
        .setGoal("g")
        .setInput("{\"most\":10}");
  }

  private static LocalRun run(TaskRequest.Builder request, Report.Builder claim) {
    Agent agent =
        context -> {
          context.step("look", step -> NullNode.getInstance());
          context.metered(
              "guess", NullNode.getInstance(), Meter.of(1, 0), step -> NullNode.getInstance());
          return new Outcome.Reported(claim.build());
        };
    return LocalRun.of(AgentDefinition.of("a", agent), request.build(), Path.of("."));
  }

  private static Report.Builder success(@Nullable String output) {
    return Report.newBuilder().setStatus(Status.SUCCEEDED).setOutput(output);
  }

  @Test
  void successThatBreaksItsOutputSchemaIsDowngraded() {
    Report report = run(request().setOutputSchema(SCHEMA), success("{\"name\":1}")).report();

    assertThat(report)
        .extracting(Report::getStatus, Report::getReason)
        .containsExactly(Status.PARTIAL, Reason.VERIFICATION_FAILED);
    assertThat(report.getGaps().getFirst().getWhy()).contains("price");
    assertThat(run(request().setOutputSchema(SCHEMA), success(null)).report().getStatus())
        .isEqualTo(Status.FAILED);
    assertThat(
            run(request().setOutputSchema(SCHEMA), success("{\"price\":1}")).report().getStatus())
        .isEqualTo(Status.SUCCEEDED);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "output.price < input.most; SUCCEEDED",
        "output.price > 2 && output.count == 2.0; SUCCEEDED",
        "output.tags.all(t, t.startsWith(\"a\")) && size(facts) == 0; SUCCEEDED",
        "output.note == null && !has(output.other) && report.gaps == []; SUCCEEDED",
        "output.price > input.most; PARTIAL",
        "output.missing > 1; PARTIAL",
        "output.tags; PARTIAL"
      })
  void assertionMustBeTrue(String assertion, Status expected) {
    Report claim =
        run(
                request().setAcceptance(List.of(assertion)),
                success("{\"price\":2.5,\"count\":2,\"tags\":[\"ab\"],\"note\":null}"))
            .report();

    assertThat(claim.getStatus()).as("%s", claim.getGaps()).isEqualTo(expected);
  }

  @Test
  void demandThatCannotBeCheckedFailsBeforeAnyWork() {
    List<TaskRequest.Builder> requests =
        List.of(
            request().setAcceptance(List.of("outptu.price >")),
            request().setOutputSchema("{\"type\":\"objekt\"}"),
            request().setOutputSchema("{\"$ref\":\"#/$defs/none\"}"));
    for (TaskRequest.Builder request : requests) {
      LocalRun run = run(request, success("1"));

      assertThat(run.attempt().getOutcome().toString()).contains("CONFIGURATION");
      assertThat(run.backend().journal()).isEmpty();
    }
  }

  @Test
  void schemaCannotMakeTheWorkerReadAFile(@TempDir Path folder) throws IOException {
    Path other = Files.writeString(folder.resolve("schema.json"), "true");

    LocalRun run =
        run(request().setOutputSchema("{\"$ref\":\"" + other.toUri() + "\"}"), success("1"));

    assertThat(run.attempt().getOutcome().toString()).contains("CONFIGURATION");
  }

  @ParameterizedTest
  @CsvSource({
    "t#1,SUCCEEDED,VERIFIED",
    "t#2,PARTIAL,UNVERIFIED",
    "t#9,PARTIAL,UNVERIFIED",
    "other#1,PARTIAL,UNVERIFIED"
  })
  void citedEvidenceMustExist(String cited, Status status, Verdict verdict) {
    Fact fact =
        Fact.newBuilder()
            .setClaim("full")
            .setVerdict(Verdict.VERIFIED)
            .setEvidence(List.of(cited))
            .build();

    Report report = run(request(), success("1").setFacts(List.of(fact))).report();

    assertThat(report.getStatus()).isEqualTo(status);
    assertThat(report.getFacts().getFirst())
        .extracting(Fact::getId, Fact::getVerdict)
        .containsExactly("f1", verdict);
  }

  @Test
  void successWithGapsIsPartialAndPartialNamesAGap() {
    assertThat(
            run(request(), success("1").setGaps(List.of(new Gap("b", "down"))))
                .report()
                .getStatus())
        .isEqualTo(Status.PARTIAL);
    assertThat(run(request(), success("1").setStatus(Status.PARTIAL)).report().getGaps())
        .hasSize(1);
  }

  @Test
  void outputThatIsNoJsonIsKeptAsText() {
    assertThat(run(request(), success("{oops")).report())
        .extracting(Report::getStatus, Report::getOutput)
        .containsExactly(Status.PARTIAL, "\"{oops\"");
  }

  @Test
  void whatDoesNotFitARecordTravelsByReference() {
    String large = "\"" + "x".repeat(600_000) + "\"";
    LocalRun run = run(request(), success(large).setSummary(large));

    Report report = run.report();

    assertThat(AvroBinary.sizeOf(report)).isLessThan(10_000);
    assertThat(report.getArtifacts())
        .extracting(Artifact::getName)
        .containsExactly("report", "output");
    assertThat(run.resources().artifacts().get(report.getArtifacts().getLast().getRef()))
        .asString(UTF_8)
        .isEqualTo(large);
  }
}
