package dev.muster.system;

import dev.muster.schemas.topics.Namespace;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;

/** Deals faults from a shuffled deck, so that even a short run meets every kind. */
final class Faults implements AutoCloseable {
  private enum Kind {
    KILL,
    FREEZE,
    WIPE,
    ROLL,
    OUTAGE,
    /** Of every node of the target at once. */
    LONG_OUTAGE,
    LOST_GROUPS
  }

  /** The target matches the start of some nodes' names. */
  private record Fault(Kind kind, String target) {}

  /** One of each kind comes first. */
  private static final List<Fault> DECK =
      List.of(
          new Fault(Kind.KILL, "worker"),
          new Fault(Kind.KILL, "broker"),
          new Fault(Kind.FREEZE, "worker"),
          new Fault(Kind.WIPE, "projectors"),
          new Fault(Kind.ROLL, "scheduler"),
          new Fault(Kind.OUTAGE, "registry"),
          new Fault(Kind.LONG_OUTAGE, "broker"),
          new Fault(Kind.LOST_GROUPS, "scheduler|projectors"),
          new Fault(Kind.KILL, "scheduler"),
          new Fault(Kind.KILL, "projectors"),
          new Fault(Kind.KILL, "gateway"),
          new Fault(Kind.FREEZE, "broker"),
          new Fault(Kind.FREEZE, "scheduler"),
          new Fault(Kind.FREEZE, "projectors"),
          new Fault(Kind.WIPE, "scheduler"),
          new Fault(Kind.ROLL, "worker"),
          new Fault(Kind.ROLL, "broker"));

  /** Beyond a worker's lease and a service's session, which some freezes are meant to outlast. */
  private static final int LONGEST_SECONDS = 16;

  /** As long as Kafka's producers try to deliver a record, and twice what its other calls wait. */
  private static final Duration LONG_OUTAGE = Duration.ofMinutes(2);

  private static final String BROKEN_COORDINATOR = "is out of sync with the underlying log";

  private final ScheduledExecutorService operator = Executors.newSingleThreadScheduledExecutor();
  private final Future<?> watch;
  private final Fleet fleet;
  private final Random random;
  private final List<Fault> hand = new ArrayList<>();

  Faults(Fleet fleet, long seed, int count) {
    this.fleet = fleet;
    this.random = new Random(seed);
    for (int card = 0; card < count; card++) {
      hand.add(DECK.get(card % DECK.size()));
    }
    Collections.shuffle(hand, random);
    watch = operator.scheduleWithFixedDelay(this::restartBrokenBrokers, 1, 1, TimeUnit.SECONDS);
  }

  /** Causes the next fault, mends it, and says what it was. */
  String next() {
    Fault fault = hand.removeLast();
    if (!fault.target().equals("broker")) {
      // Its end may need a coordinator, so a broker must be free to restart meanwhile.
      return cause(fault);
    }
    synchronized (this) {
      return cause(fault);
    }
  }

  private String cause(Fault fault) {
    List<Node> group =
        fleet.nodes().stream()
            .filter(node -> node.name().matches("(" + fault.target() + ").*"))
            .toList();
    Node node = group.get(random.nextInt(group.size()));
    Duration length = Duration.ofSeconds(1 + random.nextInt(LONGEST_SECONDS));
    switch (fault.kind()) {
      case KILL -> node.kill().start().awaitReady();
      case FREEZE -> leave(node.pause(), length).resume();
      case WIPE -> node.kill().wipeState().start().awaitReady();
      case ROLL -> group.forEach(each -> each.stop().start().awaitReady());
      case OUTAGE -> leave(node.kill(), length).start().awaitReady();
      case LONG_OUTAGE -> {
        group.forEach(Node::kill);
        leave(node, LONG_OUTAGE);
        group.forEach(Node::start);
        group.forEach(Node::awaitReady);
      }
      case LOST_GROUPS -> {
        group.forEach(Node::pause);
        deleteGroups();
        group.forEach(Node::resume);
      }
    }
    boolean all = EnumSet.of(Kind.ROLL, Kind.LONG_OUTAGE, Kind.LOST_GROUPS).contains(fault.kind());
    return fault.kind() + " " + (all ? fault.target() : node.name());
  }

  @Override
  public void close() {
    operator.close();
    if (watch.state() == Future.State.FAILED) {
      throw new AssertionError("A broker could not be restarted", watch.exceptionNow());
    }
  }

  /** After all brokers start at once, Kafka can leave one unable to serve its groups. */
  private synchronized void restartBrokenBrokers() {
    for (Node node : fleet.nodes()) {
      if (node.name().startsWith("broker")
          && node.process().output().contains(BROKEN_COORDINATOR)) {
        System.out.printf("%tT restarting %s for its coordinator%n", LocalTime.now(), node);
        node.kill().start().awaitReady();
      }
    }
  }

  /** Kafka deletes a group only once the sessions of its members have run out. */
  private void deleteGroups() {
    try (Admin admin = fleet.connection().admin()) {
      for (String service :
          List.of(
              "scheduler",
              "intake-requests",
              "intake-control",
              "journal",
              "ledger",
              "triggers-relay.source",
              "triggers-relay.results")) {
        var group = List.of(Namespace.DEFAULT.qualify(service));
        Patience.until(
            group + " is deleted",
            () ->
                admin
                    .deleteConsumerGroups(group)
                    .all()
                    .toCompletionStage()
                    .handle((done, failure) -> failure == null)
                    .toCompletableFuture()
                    .get());
      }
    }
  }

  private static Node leave(Node node, Duration length) {
    Instant end = Instant.now().plus(length);
    Patience.until("the fault has had its time", () -> Instant.now().isAfter(end));
    return node;
  }
}
