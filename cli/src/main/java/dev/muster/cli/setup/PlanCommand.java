package dev.muster.cli.setup;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Output;
import dev.muster.cli.output.TextTable;
import dev.muster.schemas.registry.PortableSchemas;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicSetup;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.acl.AclBinding;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Lists what to ask of a cluster's owners. It needs no cluster, and so no credentials. */
@Command(
    name = "plan",
    description = "Print the topics, subjects and ACLs. It connects to nothing.")
final class PlanCommand implements Callable<Integer> {
  @Mixin private Layout layout;
  @Mixin private Output output;

  @Override
  public Integer call() {
    String name = layout.read().namespace();
    Namespace namespace = name == null ? Namespace.DEFAULT : new Namespace(name);
    short replication = layout.replication().orElse(TopicSetup.REPLICATION);
    printTopics(
        output,
        layout.withRetention(
            namespace, TopicSetup.plan(namespace, layout.partitions(), replication)));
    output.line("");
    printSubjects(namespace);
    output.line("");
    printAcls(layout.acls(namespace));
    return Exit.OK;
  }

  static void printTopics(Output output, List<NewTopic> topics) {
    var table = new TextTable("TOPIC", "PARTITIONS", "REPLICAS", "SETTINGS");
    for (NewTopic topic : topics) {
      var settings = new TreeMap<>(topic.configs());
      table.row(
          topic.name(),
          String.valueOf(topic.numPartitions()),
          String.valueOf(topic.replicationFactor()),
          settings.entrySet().stream().map(Object::toString).collect(joining(" ")));
      ObjectNode line =
          Api.body()
              .put("kind", "topic")
              .put("name", topic.name())
              .put("partitions", topic.numPartitions())
              .put("replication", topic.replicationFactor());
      settings.forEach(line.putObject("settings")::put);
      output.json(line);
    }
    output.table(table, "Every topic was there already.");
  }

  private void printSubjects(Namespace namespace) {
    var table = new TextTable("SUBJECT", "SCHEMA", "COMPATIBILITY");
    for (Topic<?> topic : Topic.all()) {
      table.row(namespace.subject(topic), topic.schema().getFullName(), topic.compatibility());
      output.json(
          Api.body()
              .put("kind", "subject")
              .put("name", namespace.subject(topic))
              .put("compatibility", topic.compatibility())
              .put("schema", PortableSchemas.text(topic.schema())));
    }
    output.table(table, "");
  }

  private void printAcls(List<AclBinding> acls) {
    var table = new TextTable("PRINCIPAL", "RESOURCE", "NAME", "PATTERN", "ALLOW");
    acls.stream()
        .collect(
            groupingBy(
                acl ->
                    List.of(
                        acl.entry().principal(),
                        acl.pattern().resourceType().name(),
                        acl.pattern().name(),
                        acl.pattern().patternType().name()),
                LinkedHashMap::new,
                Collectors.mapping(acl -> acl.entry().operation().name(), joining(", "))))
        .forEach((on, allowed) -> table.row(on.get(0), on.get(1), on.get(2), on.get(3), allowed));
    output.table(table, "");
    for (AclBinding acl : acls) {
      output.json(
          Api.body()
              .put("kind", "acl")
              .put("principal", acl.entry().principal())
              .put("operation", acl.entry().operation().name())
              .put("resource", acl.pattern().resourceType().name())
              .put("name", acl.pattern().name())
              .put("pattern", acl.pattern().patternType().name()));
    }
  }
}
