package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Stack;
import dev.muster.schemas.topics.Changelog;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** Three brokers, and each service in a process of its own with a second instance beside it. */
@Tag("cluster")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ThreeBrokersIT {
  private static final List<String> SERVICES = List.of("scheduler", "journal", "ledger", "memory");

  @TempDir static Path folder;
  private static Fleet fleet;

  @BeforeAll
  static void startAndRunABatch() {
    WordBatch.project(folder, "");
    fleet = Fleet.start(folder, 3);
    fleet.applyTopics("--partitions", 2);
    SERVICES.forEach(service -> fleet.serve(service, service, "--standbys", 1));
    fleet.awaitReady();
    fleet.serve("second", String.join(" ", SERVICES), "--standbys", 1);
    fleet.serve("gateway", "gateway index");
    fleet.worker("worker");
    fleet.awaitReady();
    WordBatch.assertFinished(submit("calm"));
  }

  @AfterAll
  static void stop() {
    if (fleet != null) {
      fleet.close();
    }
  }

  @Test
  void theBatchIsInItsLedgerAndEveryTopicHasThreeReplicas() throws Exception {
    WordBatch.assertMeasured(fleet.muster("ledger", "export", "calm"));
    try (Admin admin = fleet.connection().admin()) {
      var topics = admin.describeTopics(admin.listTopics().names().get()).allTopicNames().get();
      assertThat(topics.values())
          .hasSize(Topic.all().size() + Changelog.values().length)
          .flatMap(topic -> topic.partitions())
          .allSatisfy(partition -> assertThat(partition.replicas()).hasSize(3));
    }
    assertThat(fleet.muster("doctor", "--json").expectExit(0).json())
        .extracting(check -> check.path("state").asText())
        .hasSizeGreaterThan(8)
        .containsOnly("ok");
  }

  @Test
  void eitherInstanceAnswersForWhatOnlyOneOwns() {
    assertThat(List.of("scheduler", "second")).filteredOn(ThreeBrokersIT::schedules).hasSize(1);
    assertSameAnswer("scheduler", "tasks/calm");
    assertSameAnswer("journal", "journals/calm");
    assertSameAnswer("ledger", "ledgers/calm/rows");
  }

  @Test
  void aRequestWithABodyReachesTheOwnerToo() {
    for (String user : List.of("u1", "u2", "u3", "u4")) {
      fleet.muster("memory", "add", "Invoices go to " + user, "--user", user).expectExit(0);
      for (String name : List.of("memory", "second", "gateway")) {
        var recall = List.of("memory", "recall", "invoices", "--user", user, "--server", url(name));
        assertThat(Cluster.inThisJvm(recall.stream()).expectExit(0).out())
            .contains("Invoices go to " + user);
      }
    }
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void aBatchOutlivesABrokerAndTheActiveScheduler() throws IOException {
    Path hold = Folders.write(folder.resolve("xxx.hold"), "");
    fleet.muster("submit", WordBatch.task(folder, "rough")).expectExit(0);
    Patience.until("a row is under way", () -> Files.exists(folder.resolve("xxx.waits")));

    fleet.node(schedules("scheduler") ? "scheduler" : "second").kill();
    fleet.node("broker-1").kill();
    Files.delete(hold);

    WordBatch.assertFinished(submit("rough"));
    WordBatch.assertMeasured(fleet.muster("ledger", "export", "rough"));
    assertThat(fleet.read(Topic.REPORTS))
        .filteredOn(report -> report.getRunId().equals("rough"))
        .extracting(report -> report.getTaskId())
        .hasSize(WordBatch.ROWS + 1)
        .doesNotHaveDuplicates();
    fleet.muster("audit", "admission").expectExit(0);
  }

  private static Result submit(String id) {
    Path task = WordBatch.task(folder, id);
    try (var submit =
        fleet.command("admin", "submit", task, "--wait", "--json", "--server", url("gateway"))) {
      return submit.awaitExit();
    }
  }

  private static void assertSameAnswer(String service, String path) {
    JsonNode answer = fleet.get(path);
    assertThat(answer.toString()).contains("calm");
    for (String name : List.of(service, "second")) {
      assertThat(Stack.at(fleet.node(name).url()).api().get(path)).isEqualTo(answer);
    }
  }

  private static boolean schedules(String name) {
    return fleet.node(name).schedules();
  }

  private static String url(String name) {
    return fleet.node(name).url().toString();
  }
}
