package dev.muster.kernel;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.muster.api.Effect;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.api.Tools;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Reason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Carries out the calls of one reply, and gives each a result whatever becomes of it. */
final class Round {
  private static final int MAX_CALLS = 32;

  /** Failures that say nothing about the world, so what the call was to find out stays open. */
  private static final Set<ErrorClass> UNANSWERED =
      Set.of(
          ErrorClass.TRANSIENT,
          ErrorClass.CREDENTIALS,
          ErrorClass.QUOTA,
          ErrorClass.CRASHED,
          ErrorClass.INTERNAL,
          ErrorClass.STALLED);

  /** What the rounds of one task share. */
  record Shared(
      Tools tools,
      TaskState state,
      CallGuard guard,
      StallDetector stallDetector,
      int resultTokens,
      Set<String> seen,
      Function<List<ToolResult.Image>, List<Prompt.Image>> pictures) {}

  private record Pending(Reply.Call call, CallGuard.Outside admitted, String fingerprint) {}

  private final Shared shared;
  private final TaskState state;
  private final Reply reply;
  private final Map<String, Prompt.Result> results = new HashMap<>();
  private final List<Pending> pending = new ArrayList<>();
  private final Set<String> called = new HashSet<>();
  private final Set<String> misused = new HashSet<>();
  private final List<String> writes = new ArrayList<>();
  private boolean news;
  private boolean deadEnd;
  private @Nullable Halt halt;

  Round(Shared shared, Reply reply, Phase phase) {
    this.shared = shared;
    this.state = shared.state();
    this.reply = reply;
    List<Reply.Call> calls = reply.calls();
    for (int i = 0; i < calls.size(); i++) {
      try {
        take(calls.get(i), i, phase);
      } catch (CallRefusal refusal) {
        misused.add(calls.get(i).name());
        answer(calls.get(i), "Not done. " + refusal.getMessage(), true);
      }
    }
    flush();
  }

  private void take(Reply.Call call, int index, Phase phase) {
    if (reply.finish() != Reply.Finish.COMPLETE) {
      throw new CallRefusal("Your reply was cut off, so none of its calls was made. Be briefer.");
    }
    if (index >= MAX_CALLS) {
      throw new CallRefusal("One reply can make at most " + MAX_CALLS + " calls.");
    }
    switch (shared.guard().admit(call, phase)) {
      case CallGuard.Outside outside -> {
        String fingerprint =
            StallDetector.fingerprint(outside.tool().function(), outside.arguments());
        requireNoHalt(call, outside.tool().polling() ? null : fingerprint);
        pending.add(new Pending(call, outside, fingerprint));
        if (outside.tool().effect() != Effect.NONE) {
          // An approval may expire here, and then the calls after it must not run.
          flush();
        }
      }
      case CallGuard.Inside inside -> {
        flush();
        OwnTool tool = inside.tool();
        boolean mayRepeat = tool.use() == OwnTool.Use.WAITS || tool.use() == OwnTool.Use.RECORDS;
        requireNoHalt(
            call,
            mayRepeat ? null : StallDetector.fingerprint(tool.function(), inside.arguments()));
        OwnTool.Answer answer = tool.handler().apply(inside.arguments());
        news |= answer.news() && (mayRepeat || shared.seen().add(Hashes.sha256(answer.text())));
        if (tool.hasEffect() && answer.news()) {
          state.changes.effect(Hashes.sha256(call.name() + inside.arguments() + answer.text()), "");
        }
        answer(call, answer.text(), false);
      }
    }
  }

  private void requireNoHalt(Reply.Call call, @Nullable String fingerprint) {
    if (halt == null && fingerprint != null && shared.stallDetector().isLoop(fingerprint)) {
      flush();
      halt =
          new Halt(
              Reason.LOOP_DETECTED,
              "the model kept calling " + call.name() + " with the same arguments",
              state.archive.idsOf(fingerprint));
    }
    if (halt != null) {
      throw new CallRefusal("The work has ended: " + halt.clause() + ".");
    }
  }

  private void flush() {
    if (pending.isEmpty()) {
      return;
    }
    List<ToolResult> got =
        shared
            .tools()
            .callAll(
                pending.stream()
                    .map(each -> new Tools.Request(each.call().name(), each.admitted().arguments()))
                    .toList());
    for (int i = 0; i < got.size(); i++) {
      absorb(pending.get(i), got.get(i));
    }
    pending.clear();
  }

  private void absorb(Pending call, ToolResult result) {
    Setup.Offered tool = call.admitted().tool();
    Archive.Entry entry =
        Archive.Entry.of(
            call.call().name(),
            call.admitted().arguments(),
            call.fingerprint(),
            result,
            tool.sensitive());
    show(call.call(), entry, result.images());
    ToolError error = result.error();
    if (error == null) {
      called.add(call.call().name());
      state.gaps.remove(call.fingerprint());
      if (tool.undoable()) {
        writes.add(entry.id());
      }
    } else if (!route(call, entry, error)) {
      return;
    }
    state.archive.add(entry);
    noteChange(call, result, entry.text() + entry.reference() + pictures(result));
    // Two writes can both say "ok" and still be two pieces of progress.
    String sameness =
        (tool.effect() == Effect.NONE ? call.call().name() : call.fingerprint())
            + entry.text()
            + entry.reference()
            + pictures(result);
    news |= shared.seen().add(Hashes.sha256(sameness)) || tool.polling();
  }

  private static String pictures(ToolResult result) {
    return result.images().stream().map(ToolResult.Image::reference).collect(joining());
  }

  private void show(Reply.Call call, Archive.Entry entry, List<ToolResult.Image> images) {
    List<Prompt.Image> visible = shared.pictures().apply(images);
    String text =
        state.archive.show(entry, shared.resultTokens())
            + (visible.size() < images.size()
                ? "\n[It holds a picture, which you cannot see.]"
                : "");
    results.put(call.id(), new Prompt.Result(call.id(), text, entry.failed(), visible));
  }

  private void noteChange(Pending call, ToolResult result, String content) {
    ToolError error = result.error();
    if (call.admitted().tool().effect() == Effect.NONE) {
      state.changes.read(call.fingerprint(), content);
    } else if (error == null || mayHaveActed(call.admitted().tool(), error)) {
      state.changes.effect(call.fingerprint(), result.evidenceId(), result.undoState(), content);
    }
  }

  /**
   * A command can change much and still fail. A call that can be undone acts wholly or not at all.
   */
  private static boolean mayHaveActed(Setup.Offered tool, ToolError error) {
    return !tool.undoable()
        && error.errorClass() != ErrorClass.BAD_ARGUMENTS
        && error.errorClass() != ErrorClass.PERMISSION;
  }

  /** Acts on a failure by its class, and says whether it tells anything about the world. */
  private boolean route(Pending call, Archive.Entry entry, ToolError error) {
    switch (error.code()) {
      case ToolError.BUDGET_EXHAUSTED -> {
        halt = new Halt(Reason.BUDGET_EXHAUSTED, error.cause());
        return false;
      }
      case ToolError.INVALID_ARGUMENTS, ToolError.UNKNOWN_TOOL -> {
        misused.add(call.call().name());
        return false;
      }
      case ToolError.MESSAGE_UNREAD -> {
        news = true;
        return false;
      }
      case ToolError.APPROVAL_EXPIRED ->
          halt =
              new Halt(
                  Reason.APPROVAL_EXPIRED,
                  "nobody approved " + entry.call() + " in time, so it was not done",
                  List.of(entry.id()));
      default -> {
        if (error.errorClass() == ErrorClass.BAD_ARGUMENTS) {
          misused.add(call.call().name());
        } else {
          deadEnd = true;
        }
      }
    }
    if (UNANSWERED.contains(error.errorClass())
        || Set.of(ToolError.APPROVAL_DENIED, ToolError.APPROVAL_EXPIRED, ToolError.TIMED_OUT)
            .contains(error.code())) {
      state.gaps.put(
          call.fingerprint(),
          new Gap(
              entry.call(),
              (entry.sensitive() ? error.code() : error.cause()) + " (see " + entry.id() + ")"));
    }
    return true;
  }

  private void answer(Reply.Call call, String content, boolean error) {
    results.put(call.id(), new Prompt.Result(call.id(), content, error));
  }

  List<Prompt.Result> results() {
    return reply.calls().stream().map(call -> requireNonNull(results.get(call.id()))).toList();
  }

  /** The tools that succeeded. */
  Set<String> called() {
    return called;
  }

  /** The tools that the model called wrongly. */
  Set<String> misused() {
    return misused;
  }

  /** The undoable calls that succeeded. */
  List<String> writes() {
    return writes;
  }

  boolean broughtNews() {
    return news;
  }

  /** Whether a call failed in a way that trying it again will not fix. */
  boolean hitDeadEnd() {
    return deadEnd;
  }

  Optional<Halt> halt() {
    return Optional.ofNullable(halt);
  }
}
