package dev.muster.scheduler.admission;

import static dev.muster.scheduler.admission.Driver.WORKER;
import static dev.muster.scheduler.admission.Driver.request;
import static dev.muster.scheduler.admission.Driver.slots;
import static dev.muster.schemas.admission.ModelHealth.HEALTHY;
import static dev.muster.schemas.admission.ModelHealth.OVERLOADED;
import static dev.muster.schemas.admission.ModelHealth.UNREACHABLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.AgentOffer;
import dev.muster.schemas.admission.AskProbe;
import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Heartbeat;
import dev.muster.schemas.admission.Holding;
import dev.muster.schemas.admission.ModelHealth;
import dev.muster.schemas.admission.ModelsPaused;
import dev.muster.schemas.admission.Outage;
import dev.muster.schemas.admission.ReportModel;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Usage;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OutagesTest {
  private static final Wait FOR_MODEL = Wait.newBuilder().setModels(List.of("m")).build();

  private final Driver driver = Driver.with(slots(4));

  @Test
  void tenThousandTasksSitOutAnHourWithOneProbeAtATime() {
    IntStream.range(0, 10_000).forEach(n -> driver.submit("t" + n));
    report("t0", OVERLOADED, 0);
    IntStream.range(0, 10_000).forEach(n -> driver.end("t" + n, FOR_MODEL));
    driver.events.clear();

    List<Integer> probedAt = new ArrayList<>();
    for (int second = 1; second <= 3_600; second++) {
      driver.pass(1);
      if (!driver.running().isEmpty()) {
        report(onlyProbe(), OVERLOADED, 0);
        driver.end(driver.running().getFirst(), FOR_MODEL);
        probedAt.add(second);
      }
    }
    assertThat(probedAt).startsWith(1, 3, 7, 15, 31, 61, 91).hasSize(123);
    assertThat(driver.startOrder()).hasSize(123).doesNotHaveDuplicates();

    driver.pass(1);
    report(onlyProbe(), HEALTHY, 0);
    assertThat(driver.queries.totals().getQueued()).as("released at once").isLessThanOrEqualTo(4);
    while (!driver.running().isEmpty()) {
      driver.finish(driver.running().getFirst());
    }
    assertThat(driver.all(Report.class)).hasSize(10_000).allMatch(r -> r.getAttempt() <= 3);
    assertThat(paused()).isEmpty();
  }

  @Test
  void whyAndTheReportAtTheDeadlineNameTheModelTheCauseAndTheNextProbe() {
    driver.submit(request("t").setDeadline("20s"));
    report("t", OVERLOADED, 45_000);
    driver.end("t", FOR_MODEL);
    String why =
        "it waits for model big, which has been down since 1970-01-01T00:16:40Z (it answered 503);"
            + " the next probe is at 1970-01-01T00:17:25Z";

    assertThat(driver.why("t").getBlocker()).isEqualTo(Blocker.MODEL);
    assertThat(driver.why("t").getMessage()).isEqualTo(why);
    driver.pass(20);
    assertThat(driver.report("t").getReason()).isEqualTo(Reason.TIMED_OUT);
    assertThat(driver.report("t").getSummary()).isEqualTo("its deadline passed: " + why);
  }

  @Test
  void callsFromBeforeThePauseNeitherEndNorLengthenIt() {
    driver.submit("1", "2", "3");
    report("1", OVERLOADED, 0);
    report("2", OVERLOADED, 0);
    report("3", HEALTHY, 0);

    assertThat(paused().getFirst().getNextProbeMs()).isEqualTo(driver.nowMs + 1_000);
    assertThat(mayProbe("3")).isFalse();
    driver.pass(1);
    assertThat(mayProbe("3")).as("a task that runs on a fallback").isTrue();
    assertThat(mayProbe("2")).isFalse();
  }

  @Test
  void aProbeThatIsStoppedOrSilentOrNeverAsksStrandsNobody() {
    parkAll("1", "2", "3", "4");
    driver.pass(1);
    String stopped = onlyProbe();
    driver.ask(new Stop(stopped, null));
    driver.confirmKill(stopped);

    driver.pass(1);
    onlyProbe();
    driver.pass(59);
    assertThat(driver.running()).hasSize(1);
    driver.pass(1);
    assertThat(driver.running()).as("beside the silent one").hasSize(2);
    driver.pass(10);
    assertThat(driver.running()).as("beside the one that never asks").hasSize(3);
  }

  @Test
  void aNewWorkerLearnsOfTheOutageAndProbesInPlaceOfALostOne() {
    parkAll("1", "2");
    driver.pass(1);
    onlyProbe();
    driver.lose(WORKER);
    driver.events.clear();
    driver.join("new", 4, "here", new AgentOffer("a", null));

    assertThat(paused()).singleElement().matches(o -> o.getHasAnswered() && o.getProbeOpen());
    assertThat(driver.running()).isNotEmpty();
  }

  @Test
  void anUnreachableModelHasAnsweredOnlyIfAWorkerEverSaidSo() {
    driver.submit("1");
    report("1", UNREACHABLE, 0);
    assertThat(paused().getFirst().getHasAnswered()).isFalse();

    report("1", HEALTHY, 0);
    assertThat(paused()).isEmpty();
    report("1", UNREACHABLE, 0);
    assertThat(paused().getFirst().getHasAnswered()).isTrue();
  }

  @Test
  void aTaskDoesNotParkWhileOneOfItsModelsIsUp() {
    driver.submit("1");
    report("1", OVERLOADED, 0);
    driver.end("1", Wait.newBuilder().setModels(List.of("m", "other")).build());

    assertThat(driver.running()).containsExactly("1");
  }

  @Test
  void timeThatAHeartbeatCountedIsGivenBack() {
    driver.submit("1");
    Usage slow = Usage.newBuilder().setRunningMs(9_000).build();
    var holding = Holding.newBuilder().setRef(driver.ref("1")).setUsage(slow).build();
    driver.send(new Command(null, null, new Heartbeat(WORKER, 1L, 0L, List.of(holding), false)));
    report("1", OVERLOADED, 0);
    driver.end("1", FOR_MODEL);
    driver.pass(1);

    assertThat(driver.dispatch("1").getRef().getAttempt()).isEqualTo(2);
    assertThat(driver.dispatch("1").getUsage().getRunningMs()).isZero();
  }

  @Test
  void anOutageThatNoTaskCaresAboutIsForgotten() {
    driver.submit("1");
    report("1", OVERLOADED, 0);
    driver.finish("1");
    driver.pass(601);

    assertThat(paused()).isEmpty();
  }

  private void parkAll(String... ids) {
    driver.submit(ids);
    report(ids[0], OVERLOADED, 0);
    List.of(ids).forEach(id -> driver.end(id, FOR_MODEL));
  }

  private String onlyProbe() {
    assertThat(driver.running()).hasSize(1);
    String probe = driver.running().getFirst();
    assertThat(mayProbe(probe)).isTrue();
    return probe;
  }

  private boolean mayProbe(String id) {
    return driver.ask(new AskProbe(WORKER, driver.ref(id), "m")).getRefusal() == null;
  }

  private void report(String id, ModelHealth health, long retryAfterMs) {
    driver.ask(
        new ReportModel(
            WORKER, driver.ref(id), "m", "big", health, "it answered 503", retryAfterMs));
  }

  /** As workers were last told. */
  private List<Outage> paused() {
    return driver.all(ModelsPaused.class).getLast().getOutages();
  }
}
