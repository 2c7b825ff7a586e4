package dev.muster.kit.streams;

import dev.muster.schemas.registry.RegistryUnavailableException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.ApplicationRecoverableException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TransactionAbortableException;
import org.apache.kafka.common.errors.UnknownServerException;
import org.apache.kafka.common.protocol.Errors;

/** The failures that a service outlasts by starting over with new clients. */
final class TransientFailures {
  /**
   * Where a client does not expect a broker's error, as a coordinator that is loading in the middle
   * of a rebalance, it throws a plain {@link KafkaException} that has only the error's text or
   * name.
   */
  private static final List<String> ERROR_TEXTS =
      Arrays.stream(Errors.values())
          .filter(error -> error != Errors.NONE && hasTransientType(error.exception()))
          .flatMap(error -> Stream.of(error.message(), error.name()))
          .toList();

  private TransientFailures() {}

  /** Judges this exception alone, without its causes. */
  static boolean include(Throwable failure) {
    return hasTransientType(failure)
        || (failure.getClass() == KafkaException.class
            && ERROR_TEXTS.stream().anyMatch(String.valueOf(failure.getMessage())::contains));
  }

  private static boolean hasTransientType(Throwable failure) {
    return failure instanceof RegistryUnavailableException
        || failure instanceof RetriableException
        || failure instanceof TransactionAbortableException
        // A process that froze finds that the broker has timed its transaction out.
        || failure instanceof InvalidTxnStateException
        // Streams starts anew after this from its own producer, but does not know of the others.
        || failure instanceof OutOfOrderSequenceException
        || failure instanceof ApplicationRecoverableException
        // A fault of the broker says nothing against the service's state.
        || failure instanceof UnknownServerException;
  }
}
