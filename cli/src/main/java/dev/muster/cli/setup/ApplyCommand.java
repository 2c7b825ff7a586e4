package dev.muster.cli.setup;

import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.ClusterOptions;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Output;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicRetention;
import dev.muster.schemas.topics.TopicSetup;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.acl.AclBinding;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Adds what is missing, and sets how long topics keep records. It removes no topic or ACL. */
@Command(
    name = "apply",
    description = "Create the missing topics, set their retention, and register the subjects.")
final class ApplyCommand implements Callable<Integer> {
  @Option(names = "--acls", description = "Also create the ACLs.")
  private boolean withAcls;

  @Mixin private Layout layout;
  @Mixin private Output output;

  @Override
  public Integer call() throws InterruptedException {
    ClusterOptions cluster = layout.read();
    // A file's auto_register is meant for the services that share it.
    cluster.registerSchemas(true);
    Connection connection = cluster.connection(ClusterOptions.Address.UNKNOWN);
    List<NewTopic> created =
        new TopicSetup(connection).create(layout.partitions(), layout.replication(), output::note);
    PlanCommand.printTopics(output, layout.withRetention(connection.namespace(), created));
    new TopicRetention(connection)
        .apply(layout.retention(), output::note)
        .forEach((topic, changed) -> output.line("Set " + changed + " on " + topic + "."));
    String requests = connection.namespace().subject(Topic.REQUESTS);
    connection.registry().keepLatest(requests, Topic.REQUESTS.schema());
    List<AclBinding> acls = withAcls ? layout.acls(connection.namespace()) : List.of();
    if (withAcls) {
      try (Admin admin = connection.admin()) {
        admin.createAcls(acls).all().get();
      } catch (ExecutionException e) {
        throw CliException.failed(
            "The topics and subjects are there, but Kafka refused the ACLs: " + e.getMessage());
      }
    }
    int subjects = Topic.all().size();
    output.line(
        "The namespace %s is ready, with %d subjects%s."
            .formatted(
                connection.namespace(), subjects, withAcls ? " and " + acls.size() + " ACLs" : ""));
    output.json(
        Api.body().put("kind", "summary").put("subjects", subjects).put("acls", acls.size()));
    return Exit.OK;
  }
}
