package dev.muster.stack;

import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import dev.muster.kit.HealthCheck;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Secrets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes up the edits of a muster.yaml, each as a whole or not at all. It polls, since the file may
 * be replaced, or reached through a link that is, as in a Kubernetes ConfigMap.
 */
public final class ConfigWatch implements HealthCheck {
  /** A part of the process that some sections set up. */
  public interface Follower {
    List<String> sections();

    /** Checks an edit, and changes nothing yet. */
    Change prepare(ConfigNode edited);

    /** Is called after each look at the file. */
    default void catchUp() {}
  }

  /** An edit that one follower has found good. */
  public interface Change {
    void apply() throws InterruptedException;

    /** Is called if it will not be applied. */
    default void discard() {}

    static Change of(Change apply, Runnable discard) {
      return new Change() {
        @Override
        public void apply() throws InterruptedException {
          apply.apply();
        }

        @Override
        public void discard() {
          discard.run();
        }
      };
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(ConfigWatch.class);
  private static final Duration POLL = Duration.ofMillis(500);
  private static final Duration TIME_TO_STOP = Duration.ofSeconds(5);

  private final Path file;
  private final Consumer<String> notes;
  private final List<Follower> followers = new ArrayList<>();
  private final List<String> fixed = new ArrayList<>();
  private String seen;
  private String judged;
  private @Nullable ConfigNode inUse;
  private volatile @Nullable String warning;

  /** Make it before the file is first read, so that no edit falls in between. */
  public ConfigWatch(Path file, Consumer<String> notes) {
    this.file = file;
    this.notes = notes;
    this.seen = stamp();
    this.judged = seen;
  }

  /** Changes are applied in the order of these calls. */
  public ConfigWatch add(Follower follower) {
    followers.add(follower);
    return this;
  }

  /** Refuses edits of keys, such as {@code worker.workspace}, that are read only at the start. */
  public ConfigWatch fix(String... keys) {
    fixed.addAll(List.of(keys));
    return this;
  }

  /** Watches until {@code lifetime} ends. {@code project} is null if there was no file. */
  public void start(@Nullable ConfigNode project, Lifetime lifetime) {
    inUse = project;
    Thread watcher = Thread.ofPlatform().daemon().name("muster-config").start(this::watch);
    AutoCloseable stop =
        () -> {
          watcher.interrupt();
          watcher.join(TIME_TO_STOP);
        };
    lifetime.add(stop);
  }

  private void watch() {
    try {
      while (true) {
        Thread.sleep(POLL);
        look();
      }
    } catch (InterruptedException closing) {
      LOG.debug("No longer watching {}", file);
    }
  }

  /** A file counts once it has been the same at two looks, since it may be written in pieces. */
  void look() throws InterruptedException {
    String before = seen;
    seen = stamp();
    try {
      if (seen.equals(before) && !seen.equals(judged)) {
        judged = seen;
        takeUp();
      }
      followers.forEach(Follower::catchUp);
    } catch (RuntimeException e) {
      warn("An edit is in use only in part. Save the file again to retry: ", e);
    }
  }

  private void takeUp() throws InterruptedException {
    List<Change> changes = new ArrayList<>();
    try {
      Optional<ConfigNode> edited = check(changes);
      if (edited.isPresent()) {
        while (!changes.isEmpty()) {
          changes.removeFirst().apply();
        }
        announce(edited.get());
      }
    } finally {
      changes.forEach(Change::discard);
    }
  }

  private Optional<ConfigNode> check(List<Change> changes) {
    try {
      ConfigNode edited = ConfigFile.read(file);
      for (String key : fixed) {
        if (differs(edited, key)) {
          throw at(edited, key)
              .error("cannot change while this process runs; restart it, or undo that change");
        }
      }
      followers.forEach(follower -> changes.add(follower.prepare(edited)));
      return Optional.of(edited).filter(unused -> stamp().equals(judged));
    } catch (RuntimeException e) {
      warn("An edit was refused, and the earlier settings stay: ", e);
      return Optional.empty();
    }
  }

  private void announce(ConfigNode edited) {
    List<String> unused =
        Stream.concat(Stream.of(edited), Stream.ofNullable(inUse))
            .flatMap(each -> each.entries().keySet().stream())
            .distinct()
            .filter(section -> differs(edited, section) && !section.equals("version"))
            .filter(section -> followers.stream().noneMatch(f -> f.sections().contains(section)))
            .toList();
    String message =
        "Took up the edit of "
            + file
            + (unused.isEmpty()
                ? "."
                : ", apart from what this process does not apply: "
                    + String.join(", ", unused)
                    + ".");
    inUse = edited;
    warning = null;
    LOG.info("{}", message);
    notes.accept(message);
  }

  private void warn(String what, Exception cause) {
    boolean explained = cause instanceof InvalidInputException;
    String message = Secrets.redact(what + (explained ? cause.getMessage() : cause.toString()));
    if (!message.equals(warning) || explained) {
      LOG.warn("{}", message);
      notes.accept(message);
    }
    warning = message;
  }

  private boolean differs(ConfigNode edited, String key) {
    ConfigNode now = at(edited, key);
    return inUse == null ? now.isPresent() : !at(inUse, key).json().equals(now.json());
  }

  private static ConfigNode at(ConfigNode root, String key) {
    ConfigNode node = root;
    for (String name : key.split("\\.", -1)) {
      node = node.get(name);
    }
    return node;
  }

  /** Empty for a file that is not there. */
  private String stamp() {
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      return attributes.fileKey() + " " + attributes.lastModifiedTime() + " " + attributes.size();
    } catch (IOException e) {
      return "";
    }
  }

  @Override
  public String name() {
    return "config";
  }

  @Override
  public Optional<String> problem() {
    return Optional.empty();
  }

  @Override
  public List<String> warnings() {
    return Stream.ofNullable(warning).toList();
  }
}
