package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.cli.connection.Stack;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows the manual's procedures for backup and restore. */
class BackupIT {
  @Test
  @Tag("full")
  void aRestoredFolderGoesOnElsewhereAndWhatHappenedSinceIsNotUndone(@TempDir Path temp)
      throws IOException {
    Path first = temp.resolve("first");
    Path second = temp.resolve("second");
    Path backup = temp.resolve("muster.backup");
    Path erasures = temp.resolve("erasures.jsonl");
    Customers.writeProject(first);
    Customers.writeProject(second);
    try (var cluster = Cluster.start(first)) {
      var customers = new Customers(first, cluster::muster);
      customers.serve("ann");
      customers.submit("bob", "payer", "--json");
      customers.serve("cy");
      assertThat(MusterProcess.run(first, "backup", backup).expectExit(2).err())
          .contains("Stop it first");
      // After a crash, Kafka's index files have their preallocated size.
      cluster.dev().kill();
      MusterProcess.run(temp, "backup", "--data", cluster.data(), backup).expectExit(0);

      cluster.restart();
      customers.muster("approve", customers.approvalOf("bob"));
      cluster.awaitReports("bob-payer", 1);
      customers.muster("erase", "--user", "cy@example.org", "--yes");
      Folders.write(erasures, customers.muster("erasures", "--json").out());
    }
    assertThat(Files.size(backup)).isLessThan(5_000_000);

    Path data = second.resolve(".muster");
    assertThat(MusterProcess.run(temp, "restore", backup, "--data", data).expectExit(0).err())
        .contains("muster erase --again");
    MusterProcess.run(temp, "restore", backup, "--data", data).expectExit(2);

    try (var cluster = Cluster.start(second, "--no-worker")) {
      var customers = new Customers(second, cluster::muster);
      assertThat(customers.muster("trace", "cy-clerk").out()).contains("secret-cy");
      assertThat(customers.muster("erase", "--again", erasures, "--yes").out()).contains("1 user ");
      assertThat(customers.muster("erase", "--again", erasures, "--yes").out()).contains("0 users");
      assertThat(customers.muster("ps").out()).contains("bob-payer").doesNotContain("cy-payer");
      customers.muster("stop", "bob-payer");
      cluster.addWorker();

      assertGoesOn(customers, cluster.server(), () -> cluster.awaitReports("ann-payer", 1));
      assertThat(cluster.reports("bob-payer"))
          .map(Report::getReason)
          .containsExactly(Reason.STOPPED);
      assertThat(cluster.muster("trace", "cy-clerk").out()).isEmpty();
    }
    assertThat(Folders.lines(second.resolve("payments"))).hasSize(1);
  }

  @Test
  @Tag("cluster")
  void aClusterGoesOnFromACopyOfItsDisksAndRepeatsACallWithTheSameKey(@TempDir Path folder)
      throws Exception {
    Customers.writeProject(folder);
    try (var fleet = Fleet.start(folder, 1)) {
      fleet.applyTopics();
      Node services = fleet.serve("services", "scheduler journal ledger memory index gateway");
      services.awaitReady();
      fleet.worker("worker").awaitReady();
      var customers = new Customers(folder, fleet::muster);
      Runnable awaitPayment =
          () ->
              Patience.until(
                  "the payment has ended",
                  () -> fleet.read(Topic.REPORTS).toString().contains("Paid secret-ann"));
      customers.serve("ann");

      fleet.nodes().reversed().forEach(Node::stop);
      shell(folder, "cp -a nodes snapshot");
      fleet.nodes().forEach(node -> node.start().awaitReady());
      customers.muster("approve", customers.approvalOf("ann"));
      awaitPayment.run();

      fleet.nodes().reversed().forEach(Node::kill);
      shell(folder, "rm -r nodes && mv snapshot nodes");
      services.wipeState();
      fleet.nodes().forEach(node -> node.start().awaitReady());

      assertGoesOn(customers, services.url(), awaitPayment);
    }
    List<String> keys = Folders.lines(folder.resolve("payments"));
    assertThat(keys).containsExactly(keys.getFirst(), keys.getFirst());
  }

  /** Ann's finished work is whole, and her payment is still to be approved. */
  private static void assertGoesOn(Customers customers, URI server, Runnable awaitPayment) {
    for (String query :
        List.of(
            "reports --run ann-clerk",
            "tasks --user ann@example.org",
            "logs ann-clerk",
            "ledger rows shared",
            "ledger export ann-batch",
            "memory recall word --user ann@example.org")) {
      assertThat(customers.muster((Object[]) query.split(" ")).out())
          .as(query)
          .contains("secret-ann");
    }
    String step = customers.muster("trace", "ann-clerk", "--step", 2).out();
    byte[] result =
        Stack.at(server).artifacts().get(step.substring(step.indexOf("sha256:")).strip());
    assertThat(new String(result, UTF_8)).contains("secret-ann " + "~".repeat(1_000_000));
    customers.muster("approve", customers.approvalOf("ann"));
    awaitPayment.run();
    customers.muster("audit", "admission");
  }

  private static void shell(Path folder, String command) throws IOException, InterruptedException {
    var process = new ProcessBuilder("sh", "-c", command).directory(folder.toFile()).start();
    assertThat(process.waitFor()).isZero();
  }
}
