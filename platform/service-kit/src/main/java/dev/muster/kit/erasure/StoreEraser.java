package dev.muster.kit.erasure;

import dev.muster.kit.store.Key;
import dev.muster.kit.store.Store;
import dev.muster.kit.streams.Delivery;
import dev.muster.kit.streams.Outbox;
import dev.muster.schemas.erasure.Erased;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.erasure.ErasureCursor;
import dev.muster.schemas.erasure.ErasureEntry;
import dev.muster.schemas.erasure.PartErased;
import dev.muster.schemas.routes.ServiceName;
import dev.muster.schemas.topics.Topic;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecord;

/**
 * Erases a user from one partition's store. Each command does a slice from a stored cursor, and
 * sends itself again in the same transaction. So other work goes on in between, a crash loses
 * nothing, and a command that comes twice does no harm.
 *
 * @param input the topic that the service reads
 * @param passes their order is stored in the cursor of an erasure that is under way
 * @param finished is told in a later transaction than that of the first pass
 */
public record StoreEraser<C extends SpecificRecord>(
    Store store,
    ServiceName service,
    Topic<C> input,
    List<ErasurePass> passes,
    Consumer<Erasure> finished) {

  /** Carries out a command if its {@code action} is an erasure's, and says whether it was. */
  public boolean serves(C command, Object action, Delivery delivery, Outbox outbox) {
    switch (action) {
      case Erased found -> found.getTasks().forEach(task -> ErasureMarks.add(store, task));
      case Erasure erasure -> {
        ErasureCursor cursor = advance(erasure, delivery, outbox);
        if (cursor.getDone()) {
          finished.accept(cursor.getErasure());
          var part =
              new PartErased(
                  erasure.getId(), service.toString(), delivery.partition(), cursor.getRemoved());
          outbox.send(Topic.ERASURES, null, new ErasureEntry(part));
        } else {
          outbox.sendTo(input, delivery.partition(), "", command);
        }
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  private ErasureCursor advance(Erasure erasure, Delivery delivery, Outbox outbox) {
    // A later erasure of the same user covers all that this one does.
    ErasureCursor cursor =
        ErasureMarks.cursor(store, erasure.getUserHash())
            .filter(known -> known.getErasure().getId() >= erasure.getId())
            .orElseGet(() -> ErasureCursor.newBuilder().setErasure(erasure).build());
    if (cursor.getDone()) {
      return cursor;
    }
    ErasurePass pass = passes.get(cursor.getPass());
    var slice = new ErasureSlice(store, cursor, delivery, outbox);
    byte[] saved = new byte[cursor.getNext().remaining()];
    cursor.getNext().get(saved);
    Key next = saved.length == 0 ? pass.prefix() : Key.wrap(saved);
    Key end = pass.prefix().end();
    ErasureMarks.save(store, cursor);
    while (next.compareTo(end) < 0 && !slice.isSpent()) {
      next = walk(pass, slice, next, end);
    }
    boolean over = next.compareTo(end) >= 0;
    cursor.setNext(ByteBuffer.wrap(over ? new byte[0] : next.bytes()));
    cursor.setPass(cursor.getPass() + (over ? 1 : 0));
    cursor.setDone(cursor.getPass() == passes.size());
    ErasureMarks.save(store, cursor);
    slice.announce();
    return cursor;
  }

  /** Visits entries until a step jumps or the slice is spent, and returns where to go on. */
  private Key walk(ErasurePass pass, ErasureSlice slice, Key from, Key end) {
    Key[] next = {end};
    store.scan(
        from,
        end,
        (key, value) -> {
          slice.spend(value);
          Key wanted = pass.step().visit(slice, key, value);
          boolean goesOn = wanted.equals(key.end()) && !slice.isSpent();
          next[0] = goesOn ? end : wanted;
          return goesOn;
        });
    return next[0];
  }
}
