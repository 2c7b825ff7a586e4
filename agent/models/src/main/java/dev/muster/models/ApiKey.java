package dev.muster.models;

import dev.muster.api.ModelException;
import dev.muster.api.ModelException.Kind;
import dev.muster.runtime.process.Finished;
import dev.muster.runtime.process.Program;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A model's key: a variable's value, or what a command prints, which is kept until it is refused.
 */
final class ApiKey {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final int MAX_BYTES = 16 << 10;

  private final ModelConfig config;
  private final Map<String, String> environment;
  private final @Nullable Program command;
  private final ReentrantLock fetching = new ReentrantLock();
  private String printed = "";

  ApiKey(ModelConfig config, Map<String, String> environment, @Nullable Program command) {
    this.config = config;
    this.environment = environment;
    this.command = command;
  }

  /** Empty if the server needs none. */
  String current() throws InterruptedException {
    return command == null ? variable() : otherThan("");
  }

  /** The key to use now that one was refused, which is the same one if there is no newer. */
  String otherThan(String refused) throws InterruptedException {
    if (command == null) {
      return refused;
    }
    fetching.lockInterruptibly();
    try {
      if (printed.equals(refused)) {
        printed = fetch(command);
      }
      return printed;
    } finally {
      fetching.unlock();
    }
  }

  private String variable() {
    String name = config.apiKeyEnv();
    if (name == null) {
      return "";
    }
    String key = environment.getOrDefault(name, "").strip();
    if (key.isEmpty() && "https".equals(config.baseUrl().getScheme())) {
      throw new ModelException(
          Kind.CREDENTIALS,
          "no API key for %s: set %s, or point the model's base_url at a local server"
              .formatted(config.baseUrl().getHost(), name));
    }
    if (!key.matches("\\p{Graph}*")) {
      throw new ModelException(Kind.CREDENTIALS, name + " holds characters that no API key has");
    }
    return key;
  }

  /** Errors leave out what the command printed, which may be a secret. */
  private static String fetch(Program command) throws InterruptedException {
    String problem;
    try {
      Finished end = command.run(new byte[0], PATIENCE, MAX_BYTES);
      String shown = end.stdout().strip();
      // A program's output has its secret variables masked, and the key may be one of them.
      String key =
          command.environment().values().stream()
              .filter(value -> command.redact(value).equals(shown))
              .findFirst()
              .orElse(shown);
      if (end.exitCode() == 0 && !end.truncated() && key.matches("\\p{Graph}+")) {
        return key;
      }
      problem =
          end.exitCode() == 0
              ? "must print the key and nothing else"
              : "ended with status " + end.exitCode() + "; run it yourself to see why";
    } catch (IOException e) {
      problem = "did not start: " + e.getMessage();
    }
    throw new ModelException(Kind.CREDENTIALS, "the api_key_command " + command + " " + problem);
  }
}
