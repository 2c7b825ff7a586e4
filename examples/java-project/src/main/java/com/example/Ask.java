package com.example;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.muster.client.MusterClient;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/** Asks for a file's checksum through Kafka. Arguments: the brokers, the registry, the file. */
public final class Ask {
  private Ask() {}

  public static void main(String[] args) throws Exception {
    TaskRequest request =
        TaskRequest.newBuilder()
            .setTaskId(UUID.randomUUID().toString())
            .setAgent("checksum")
            .setGoal("What is this file's SHA-256?")
            .setInput(JsonNodeFactory.instance.objectNode().put("file", args[2]).toString())
            .build();
    try (var muster = MusterClient.connect(args[0], args[1])) {
      Report report = muster.submit(request).report().get(2, TimeUnit.MINUTES);
      System.out.println(report.getStatus() + ": " + report.getSummary());
    }
  }
}
