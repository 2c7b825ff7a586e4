package dev.muster.runtime.step;

import dev.muster.api.Step;
import dev.muster.runtime.log.AttemptLog;
import dev.muster.runtime.log.LiveReply;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.task.Usage;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** One try of a step, as its body sees it. */
final class RunningStep implements Step, AutoCloseable {
  private final Dispatch dispatch;
  private final int number;
  private final Control control;
  private final AttemptLog log;
  private final LiveReply reply;
  private final List<Runnable> actions = new CopyOnWriteArrayList<>();
  private volatile Usage price;

  RunningStep(Scope scope, int number, Usage worstCase) {
    this.dispatch = scope.dispatch();
    this.number = number;
    this.price = worstCase;
    this.control = scope.control();
    this.log = scope.journal().log();
    this.reply = scope.journal().liveReply(number);
  }

  static String evidenceId(AttemptRef ref, int number) {
    return ref.getTaskId() + "#" + number;
  }

  /** Never depends on the attempt. A hash, so that it fits any header. */
  static String idempotencyKey(Dispatch task, int number) {
    AttemptRef ref = task.getRef();
    String name = task.getSalt() + ref.getIncarnation() + "/" + evidenceId(ref, number);
    return Hashes.sha256(name).substring(0, 32);
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public String evidenceId() {
    return evidenceId(dispatch.getRef(), number);
  }

  @Override
  public String idempotencyKey() {
    return idempotencyKey(dispatch, number);
  }

  @Override
  public int attempt() {
    return dispatch.getRef().getAttempt();
  }

  @Override
  public void onWrapUp(Runnable action) {
    actions.add(action);
    control.onWrapUp(action);
  }

  @Override
  public void used(Usage usage) {
    price = Usages.priced(usage);
  }

  @Override
  public void show(Piece piece, String text) {
    reply.add(piece, text);
  }

  Usage price() {
    return price;
  }

  @Override
  public void close() {
    control.forget(actions);
    reply.close();
    log.flush();
  }
}
