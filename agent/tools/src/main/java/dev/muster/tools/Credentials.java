package dev.muster.tools;

import dev.muster.api.TaskLog;
import dev.muster.config.ConfigNode;
import dev.muster.runtime.log.SecretMask;
import dev.muster.runtime.process.Finished;
import dev.muster.runtime.process.Program;
import dev.muster.schemas.common.Secrets;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** What a tool needs from the worker's environment, and whether that works. */
final class Credentials {
  private static final Duration CHECK_TIMEOUT = Duration.ofSeconds(30);

  private final ConfigNode node;
  private final Map<String, String> variables = new HashMap<>();
  private final Map<String, String> secrets = new TreeMap<>();
  private final List<String> unset = new ArrayList<>();

  /** Reads {@code env}, {@code secrets} and {@code credential_check}. */
  Credentials(ConfigNode node) {
    this.node = node;
    variables.putAll(mapping(node.get("env")));
    for (String name : node.get("secrets").as(String[].class, new String[0])) {
      String value = node.environment().getOrDefault(name, "");
      if (value.isEmpty()) {
        unset.add(name);
      }
      variables.put(name, value);
      secrets.put(name, value);
    }
  }

  /** Reads names and values, such as HTTP headers, and hides those that are named like secrets. */
  Map<String, String> mapping(ConfigNode mapping) {
    var values = new LinkedHashMap<String, String>();
    mapping.entries().forEach((name, value) -> values.put(name, value.as(String.class)));
    values.forEach(
        (name, value) -> {
          if (Secrets.isNameOfOne(name)) {
            secrets.put(name, value.replaceFirst("(?i)^(bearer|basic) ", ""));
          }
        });
    return values;
  }

  Map<String, String> variables() {
    return variables;
  }

  /** Why the tool cannot work, if a secret is unset or the check fails. */
  Optional<String> problem() {
    ConfigNode check = node.get("credential_check");
    Program program = check.isPresent() ? Program.read(check, variables) : null;
    if (!unset.isEmpty()) {
      return Optional.of("the environment has no " + String.join(", ", unset));
    }
    if (program == null) {
      return Optional.empty();
    }
    try {
      Finished finished = program.run(new byte[0], CHECK_TIMEOUT, 0);
      return finished.exitCode() == 0 && !finished.timedOut()
          ? Optional.empty()
          : Optional.of("its credential check failed: " + hide(finished.stderr().strip()));
    } catch (IOException e) {
      throw check.error(String.valueOf(e.getMessage()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.of("its credential check was interrupted");
    }
  }

  /** Replaces each secret by its name, since what a tool prints goes to the journal. */
  String hide(String text) {
    return new SecretMask(secrets).hide(text);
  }

  TaskLog hide(TaskLog log) {
    return (stream, others) -> {
      var all = new HashMap<>(others);
      all.putAll(secrets);
      return log.open(stream, all);
    };
  }

  Finished hide(Finished finished) {
    return new Finished(
        finished.exitCode(),
        finished.timedOut(),
        hide(finished.stdout()),
        finished.stdoutBytes(),
        finished.truncated(),
        hide(finished.stderr()));
  }
}
