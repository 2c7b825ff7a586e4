package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.common.Hashes;
import java.nio.file.Path;
import java.util.function.Function;

/**
 * A project in which each customer's work leaves their secret in every store: a lead with a child,
 * an artifact, a row of its own and a shared one; a batch; a memory; and a call that awaits
 * approval.
 */
record Customers(Path folder, Function<Object[], Result> commands) {
  static void writeProject(Path folder) {
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        tools:
          pay: {description: Pays., command: [./pay.sh], input: {type: object}, effect: external}
        agents:
          echo: {kind: command, command: [sed, -E, 's/.*(secret-[a-z]+).*/{"echo": "\\1"}/'], effect: none}
          clerk: {kind: command, protocol: jsonl, command: [./clerk.sh], delegates: [echo]}
          payer: {kind: command, protocol: jsonl, command: [./payer.sh], tools: [pay]}
          held: {kind: command, protocol: jsonl, command: [./held.sh]}
        """);
    Folders.write(
        folder.resolve("pay.sh"),
        "#!/bin/sh\necho \"$MUSTER_IDEMPOTENCY_KEY\" >> payments\necho '{}'\n");
    agent(
        folder.resolve("clerk.sh"),
        """
        echo "Working on $secret" >&2
        call '{"type": "step", "name": "draft"}'
        if [[ $reply == *'"run"'* ]]; then
          call '{"type": "done", "value": "'"$secret $(head -c 1000000 /dev/zero | tr '\\0' '~')"'"}'
        fi
        call '{"type": "ledger_write", "table": "notes", "rows": [{"who": "'$secret'"}, {"who": "all", "note": "'$secret'"}]}'
        call '{"type": "memory_recall", "query": "'$secret'"}'
        call '{"type": "spawn", "children": [{"agent": "echo", "goal": "'$secret'"}]}'
        call '{"type": "await"}'
        call '{"type": "report", "summary": "Filed '$secret'."}'
        """);
    agent(
        folder.resolve("payer.sh"),
        """
        call '{"type": "tool", "name": "pay", "arguments": {"to": "'$secret'"}}'
        call '{"type": "report", "summary": "Paid '$secret'."}'
        """);
    agent(
        folder.resolve("held.sh"),
        """
        touch held.started
        until [ -e held.go ] || [ ! -e held.sh ]; do sleep 0.1; done
        echo "Late $secret" >&2
        touch held.late
        call '{"type": "ledger_write", "table": "notes", "rows": [{"who": "'$secret'"}]}'
        call '{"type": "report", "summary": "Held '$secret'."}'
        """);
  }

  /** Returns once all but the payment has finished. Its approval is then pending. */
  void serve(String name) {
    submit(name, "clerk", "--wait");
    String batch =
        """
        task_id: %1$s-batch
        user: %1$s@example.org
        agent: muster.batch
        input: {rows: %1$s.csv, key: [sku], required: [echo], each: {agent: echo}}
        """;
    Folders.write(
        folder.resolve(name + ".csv"), "sku\nsecret-%1$s 1\nsecret-%1$s 2\n".formatted(name));
    Path file = Folders.write(folder.resolve(name + "-batch.yaml"), batch.formatted(name));
    muster("submit", file, "--wait");
    muster("memory", "add", "The word is secret-" + name, "--user", name + "@example.org");
    submit(name, "payer", "--json");
    Patience.until("the payment waits", () -> muster("approvals").out().contains("secret-" + name));
  }

  void submit(String name, String agent, String option) {
    String request =
        """
        task_id: %1$s-%2$s
        user: %1$s@example.org
        agent: %2$s
        goal: Serve secret-%1$s.
        labels: {about: secret-%1$s}
        ledger: shared
        tables: [{name: notes, key: [who], columns: [{name: who}, {name: note}]}]
        """;
    Path file = folder.resolve(name + "-" + agent + ".yaml");
    Folders.write(file, request.formatted(name, agent));
    // A conflict on the shared row makes a report partial.
    Result result = commands.apply(new Object[] {"submit", file, option});
    assertThat(result.exitCode()).as(result.toString()).isIn(0, 3);
  }

  String approvalOf(String name) {
    return muster("approvals", "--json").json().stream()
        .filter(approval -> approval.path("task_id").asText().equals(name + "-payer"))
        .map(approval -> approval.path("id").asText())
        .findFirst()
        .orElseThrow();
  }

  /** The route of the file that the customer's batch uploaded. */
  String upload(String name) {
    return "artifacts/sha256:"
        + Hashes.sha256(Folders.read(folder.resolve(name + ".csv")).getBytes(UTF_8));
  }

  Result muster(Object... args) {
    return commands.apply(args).expectExit(0);
  }

  private static void agent(Path file, String body) {
    Folders.write(
        file,
        """
        #!/bin/bash
        call() { echo "$1" && read -r reply; }
        read -r start
        [[ $start =~ secret-[a-z]+ ]] && secret=${BASH_REMATCH[0]}
        """
            + body);
  }
}
