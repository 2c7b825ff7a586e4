package dev.muster.scheduler.admission;

import static dev.muster.scheduler.admission.Driver.request;
import static dev.muster.scheduler.admission.Driver.slots;
import static dev.muster.scheduler.admission.Driver.success;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.AgentOffer;
import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.ResumeChild;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Usage;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AllowancesTest {
  private static final Failure SPENT = new Failure(Reason.BUDGET_EXHAUSTED, "spent", null, 0L);

  private final Driver driver = Driver.with(slots(8));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"tokens": 3}            | {"tokens": 4}             | tokens
          {"cost_usd": 1}          | {"cost_usd": 2}           | cost_usd
          {"steps": 3}             | {"steps": 4}              | steps
          {"tool_calls": 3}        | {"tool_calls": 30}        | tool_calls
          {"retries": 1}           | {"retries": 2}            | retries
          {"per_tool": {"pay": 1}} | {"per_tool": {"pay": 2}}  | per_tool.pay
          {"hard_timeout": "1m"}   | {"hard_timeout": "2m"}    | hard_timeout
          {"hard_timeout": "1m"}   | {"soft_timeout": "2m"}    | hard_timeout
          """)
  void neitherALeadNorAPersonResumesATaskAboveItsAgentsBudget(
      String cap, String asked, String key) {
    offer("capped", budget(cap));
    driver.submit("lead");
    driver.spawn("lead", request("child").setAgent("capped"));
    driver.end("child", SPENT);
    var byLead = new ResumeChild("child", 1, budget(asked), null);

    assertThat(
            List.of(
                driver.ask(driver.spawning("lead").setResume(List.of(byLead)).build()),
                driver.ask(new Resume("child", null, budget(asked)))))
        .allSatisfy(
            ack ->
                assertThat(ack.getMessage())
                    .startsWith("budget." + key + " is more than agent capped allows"));
    assertThat(driver.running()).containsExactly("lead");
  }

  @Test
  void aResumeReachesTheCapAndFollowsARaisedOne() {
    offer("capped", Driver.tokens(10));
    driver.submit(request("t").setAgent("capped").setBudget(Driver.tokens(5)));
    driver.end("t", SPENT);
    driver.ask(new Resume("t", null, Driver.tokens(10)));
    assertThat(allowance("t").getTokens()).isEqualTo(10);

    driver.end("t", SPENT);
    driver.join("restarted", 8, "", new AgentOffer("capped", Driver.tokens(20)));
    driver.ask(new Resume("t", null, Driver.tokens(20)));
    assertThat(allowance("t").getTokens()).isEqualTo(20);
  }

  @Test
  void retriesAfterATimeoutAddUpToNoMoreThanTheAgentAllows() {
    offer("capped", budget("{\"hard_timeout\": \"15s\"}"));
    String retrying = "{\"retry_on_timeout\": true, \"retries\": 99, \"hard_timeout\": \"%s\"}";
    driver.submit(
        request("t").setAgent("capped").setBudget(budget(retrying.formatted("10s"))),
        request("greedy").setAgent("capped").setBudget(budget(retrying.formatted("15s"))));
    assertThat(driver.report("greedy").getReason()).isEqualTo(Reason.REFUSED);

    timeOut("t", 10_000);
    assertThat(allowance("t").getHardMs()).isEqualTo(15_000);
    timeOut("t", 15_000);
    assertThat(driver.report("t").getReason()).isEqualTo(Reason.TIMED_OUT);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {}                  | {}                     | 100
          {"retries": 2}      | {"hard_timeout": "1h"} | 100
          {}                  | {"steps": 500}         | 500
          {"steps": 300}      | {}                     | 300
          {}                  | {"tokens": 9000}       |
          {"tool_calls": 150} | {}                     |
          """)
  void aModelTaskGetsDefaultStepsUnlessItsSpendingIsLimited(
      String agents, String own, @Nullable Long steps) {
    offer("model", budget(agents));
    driver.submit(request("t").setAgent("model").setBudget(budget(own)));
    assertThat(allowance("t").getSteps()).isEqualTo(steps);
  }

  @Test
  void theDefaultIsEachTasksOwnAndAResumeRaisesIt() {
    offer("model", null);
    driver.submit(request("lead").setAgent("model"));
    driver.spawn(
        "lead", request("1").setAgent("model"), request("2").setAgent("model"), request("3"));
    assertThat(List.of("1", "2", "3"))
        .map(id -> allowance(id).getSteps())
        .containsExactly(100L, 100L, null);
    for (String id : List.of("1", "2", "3")) {
      driver.end(id, success());
    }

    driver.end("lead", SPENT);
    driver.ask(new Resume("lead", null, budget("{\"steps\": 400}")));
    assertThat(allowance("lead").getSteps()).isEqualTo(400);
  }

  private void timeOut(String id, long runningMs) {
    driver.ask(
        driver
            .ending(id, new Failure(Reason.TIMED_OUT, "killed", null, 0L))
            .setUsage(Usage.newBuilder().setRunningMs(runningMs).build())
            .build());
    driver.pass(2);
  }

  private void offer(String agent, @Nullable Budget budget) {
    driver.join("other", 8, "", new AgentOffer(agent, budget));
  }

  private Allowance allowance(String id) {
    return driver.dispatch(id).getAllowance();
  }

  private static Budget budget(String json) {
    return PlainJson.fromTree(PlainJson.parse(json), Budget.class);
  }
}
