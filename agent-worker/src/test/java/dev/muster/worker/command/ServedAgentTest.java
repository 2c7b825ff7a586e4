package dev.muster.worker.command;

import static dev.muster.worker.command.ServedProgram.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.EndAttempt;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.journal.Abandoned;
import dev.muster.schemas.journal.Keyed;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServedAgentTest {
  @TempDir Path folder;

  private final AtomicInteger replies = new AtomicInteger();
  private Function<JsonNode, Turn> script =
      request -> Turn.say("answer " + replies.incrementAndGet());
  private ScriptedServer model;
  private ServedProgram program;

  private void prepare(Provider provider, boolean approval, String effect) {
    model = new ScriptedServer(provider, request -> script.apply(request));
    ObjectNode config = model.config().put("max_output_tokens", 1000);
    config.putObject("price").put("input_per_mtok", 1).put("output_per_mtok", 100);
    program = new ServedProgram(folder, config, approval, effect);
  }

  private Map<String, String> start() throws IOException {
    prepare(Provider.OPENAI, false, "none");
    return program.start();
  }

  private void startWithin(long costMicros) throws IOException {
    prepare(Provider.OPENAI, false, "none");
    program.run.allowance(Allowance.newBuilder().setCostMicros(costMicros).build());
    program.start();
  }

  @AfterEach
  void stop() {
    program.close();
    model.close();
  }

  private CompletableFuture<HttpResponse<String>> chat(String text, String more) {
    return program.post(
        "/chat/completions",
        "{'model':'any'," + more + "'messages':[{'role':'user','content':'" + text + "'}]}");
  }

  private String ask(String text) {
    return json(chat(text, "")).at("/choices/0/message/content").asText();
  }

  private CompletableFuture<HttpResponse<String>> pay(int invoice) {
    return program.mcp("tools/call", "{'name':'pay','arguments':{'invoice':" + invoice + "}}");
  }

  private static String text(CompletableFuture<HttpResponse<String>> call) {
    return json(call).at("/result/content/0/text").asText();
  }

  private long payments() throws IOException {
    Path paid = folder.resolve("paid");
    return Files.exists(paid)
        ? Files.readAllLines(paid).stream().filter(line -> !line.isEmpty()).count()
        : 0;
  }

  private <T> Stream<T> journalled(Class<T> type) {
    return program.run.backend().journal().stream()
        .map(entry -> entry.getBody())
        .filter(type::isInstance)
        .map(type::cast);
  }

  @Test
  void onlyTheModelsNameAndTheLimitChangeAndTheRealKeyStaysWithTheWorker() throws IOException {
    Map<String, String> environment = start();

    chat("hi", "'temperature':0.70,'max_tokens':5000,").join();

    assertThat(model.requests().getFirst().toString().replace('"', '\''))
        .isEqualTo(
            "{'model':'scripted','temperature':0.70,'max_tokens':1000,'messages':[{'role':'user','content':'hi'}]}");
    assertThat(environment.toString()).doesNotContain(ScriptedServer.KEY);
    assertThat(program.exit(0).getUsage().getTokens()).isEqualTo(model.tokens());
  }

  @Test
  void anEarlierAttemptsKeyIsRefused() throws IOException {
    String old = start().get("OPENAI_API_KEY");
    program.exit(75);
    String address = program.start().get("OPENAI_BASE_URL");

    assertThat(ServedProgram.send(address + "/chat/completions", old, "{}").join().statusCode())
        .isEqualTo(401);
    assertThat(
            ServedProgram.send(address.replace("/v1", "/mcp/") + old, "", "{}").join().statusCode())
        .isEqualTo(401);
  }

  @Test
  void aRerunGetsEachRecordedReplyInAnyOrderAndACallThatDiffersIsMadeAndMarked()
      throws IOException {
    start();
    List<String> first = List.of(ask("a"), ask("b"), ask("a"), ask("c"));
    program.crashAndStartAgain();

    List<String> second = List.of(ask("b"), ask("a"), ask("a"), ask("other"));

    assertThat(first).containsExactly("answer 1", "answer 2", "answer 3", "answer 4");
    assertThat(second).containsExactly("answer 2", "answer 1", "answer 3", "answer 5");
    assertThat(journalled(Keyed.class).map(Keyed::getDiffers))
        .containsExactly(false, false, false, false, true);
    assertThat(program.exit(0).getUsage().getTokens()).isEqualTo(model.tokens());
  }

  @Test
  void aRequestThatFailedAndThenWorkedIsNotPaidAgain() throws IOException {
    script = request -> replies.incrementAndGet() == 1 ? Turn.Fault.BAD_KEY : Turn.say("fine");
    start();
    assertThat(chat("a", "").join().statusCode()).isEqualTo(401);
    ask("a");
    program.crashAndStartAgain();

    assertThat(ask("a")).isEqualTo("fine");
    assertThat(model.requests()).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({
    "OPENAI, /chat/completions, messages, 'data: [DONE]'",
    "OPENAI_RESPONSES, /responses, input, 'event: response.completed'",
    "ANTHROPIC, /messages, messages, 'event: message_stop'"
  })
  void aStreamIsPricedAndComesAgainAsItWas(Provider provider, String path, String list, String end)
      throws IOException {
    prepare(provider, false, "none");
    program.start();
    String request = "{'stream':true,'" + list + "':[{'role':'user','content':'hi'}]}";
    String live = program.post(path, request).join().body();
    program.crashAndStartAgain();

    assertThat(program.post(path, request).join().body())
        .isEqualTo(live)
        .contains(end)
        .doesNotContain("\"choices\":[]");
    assertThat(program.exit(0).getUsage().getTokens()).isEqualTo(model.tokens());
    assertThat(model.requests()).hasSize(1);
  }

  @Test
  void aStreamThatBreaksOffStartsTheProgramAgain() throws IOException {
    script = request -> Turn.events("{'choices':[{'delta':{'content':'Half'}}]}");
    start();

    var unused = chat("a", "'stream':true,");

    assertThat(((Failure) program.ended().getOutcome()).getError().getKind())
        .isEqualTo(ErrorClass.TRANSIENT);
    assertThat(model.requests()).hasSize(1);
  }

  @Test
  void aRequestInAFormatThatNoModelSpeaksIsRefused() throws IOException {
    start();

    assertThat(json(program.post("/messages", "{}")).at("/error/message").asText())
        .contains("[default]", "format");
    assertThat(program.post("/embeddings", "{}").join().statusCode()).isEqualTo(404);
    assertThat(program.post("/responses", "[").join().statusCode()).isEqualTo(400);
  }

  @ParameterizedTest
  @CsvSource({"0", "1"})
  void aSpentBudgetIsNotRetriedAndIsTheReasonWhateverTheProgramSays(int exitCode)
      throws IOException {
    startWithin(21_000);
    ask("a");
    assertThat(model.requests().getFirst().path("max_tokens").asInt()).isBetween(200, 209);

    HttpResponse<String> refused = chat("b", "").join();
    Object outcome = program.exit(exitCode).getOutcome();

    assertThat(refused.statusCode()).isEqualTo(402);
    assertThat(refused.headers().firstValue("x-should-retry")).contains("false");
    if (outcome instanceof Report report) {
      assertThat(List.of(report.getStatus(), report.getReason()))
          .containsExactly(Status.PARTIAL, Reason.BUDGET_EXHAUSTED);
    } else {
      assertThat(((Failure) outcome).getReason()).isEqualTo(Reason.BUDGET_EXHAUSTED);
    }
  }

  @Test
  void parallelCallsWhoseWorstCasesDoNotFitTogetherTakeTurns() throws IOException {
    startWithin(60_000);

    var calls = Stream.of("a", "b", "c", "d", "e", "f").map(text -> chat(text, "")).toList();

    assertThat(calls).allMatch(call -> call.join().statusCode() == 200);
    assertThat(((Report) program.exit(0).getOutcome()).getStatus()).isEqualTo(Status.SUCCEEDED);
  }

  @Test
  void anOutageParksTheTaskAndTheCallIsMadeAfterIt() throws IOException {
    script = request -> replies.incrementAndGet() == 2 ? Turn.Fault.OVERLOADED : Turn.say("up");
    start();
    ask("a");

    var unused = chat("b", "");

    assertThat(((Wait) program.ended().getOutcome()).getModels()).hasSize(1);
    program.start();
    assertThat(List.of(ask("a"), ask("b"))).containsOnly("up");
    assertThat(model.requests()).hasSize(3);
  }

  @Test
  void aToolThatNeedsApprovalParksTheTaskAndRunsOnce() throws IOException {
    prepare(Provider.OPENAI, true, "none");
    program.start();
    assertThat(json(program.mcp("tools/list", "{}")).findValuesAsText("name"))
        .containsExactly("pay");
    var unused = pay(1);
    approve(program.ended());

    assertThat(text(pay(1))).isEqualTo("receipt-1");
    program.crashAndStartAgain();
    assertThat(text(pay(1))).isEqualTo("receipt-1");
    assertThat(payments()).isOne();
  }

  @Test
  void aRerunThatReachesAnEffectByAnotherPathWaitsForAPerson() throws IOException {
    start();
    pay(1).join();
    program.crashAndStartAgain();

    var unused = pay(2);
    program.ended();
    program.start();
    unused = pay(2);
    EndAttempt stillWaiting = program.ended();

    assertThat(payments()).isOne();
    approve(stillWaiting);
    assertThat(text(pay(2))).isEqualTo("receipt-2");
  }

  @Test
  void aRerunThatHasCaughtUpMakesNewEffectsFreely() throws IOException {
    start();
    pay(1).join();
    program.crashAndStartAgain();

    assertThat(List.of(text(pay(1)), text(pay(2)), text(pay(1))))
        .containsExactly("receipt-1", "receipt-2", "receipt-3");
  }

  @Test
  void aProgramWithEffectsOfItsOwnIsNotStartedAgainToWait() throws IOException {
    prepare(Provider.OPENAI, true, "external");
    program.start();

    var call = pay(1);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> journalled(Abandoned.class).findAny().isPresent());
    program.run.backend().answer("step-1", CallState.GRANTED, null);

    assertThat(text(call)).isEqualTo("receipt-1");
    assertThat(((Report) program.exit(0).getOutcome()).getStatus()).isEqualTo(Status.SUCCEEDED);
  }

  private void approve(EndAttempt parked) throws IOException {
    program
        .run
        .backend()
        .answer(((Wait) parked.getOutcome()).getCalls().getFirst(), CallState.GRANTED, null);
    program.start();
  }
}
