package dev.muster.kit.streams;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownProducerIdException;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TransientFailuresTest {
  @Test
  void whatAFreezeCausesIsWaitedOut() {
    assertThat(TransientFailures.include(new InvalidTxnStateException("aborted"))).isTrue();
    assertThat(TransientFailures.include(new ProducerFencedException("replaced"))).isTrue();
    assertThat(TransientFailures.include(new TimeoutException("late"))).isTrue();
  }

  @Test
  void aProducerThatTheBrokerHasForgottenIsReplaced() {
    assertThat(TransientFailures.include(new UnknownProducerIdException("forgotten"))).isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "'Unexpected error from SyncGroup: ', COORDINATOR_LOAD_IN_PROGRESS, true",
    "'Unexpected error in join group response: ', UNKNOWN_SERVER_ERROR, true",
    "'Unexpected error in heartbeat response: ', REQUEST_TIMED_OUT, true",
    "'Unhandled error in EndTxnResponse: ', NOT_ENOUGH_REPLICAS, true",
    "'Unexpected error in commit: ', GROUP_AUTHORIZATION_FAILED, false",
    "'Unexpected error in InitProducerIdResponse; ', INVALID_TRANSACTION_TIMEOUT, false"
  })
  void aBrokersErrorThatComesOnlyAsTextCountsAsThatError(
      String prefix, Errors error, boolean passes) {
    assertThat(TransientFailures.include(new KafkaException(prefix + error.message())))
        .isEqualTo(passes);
  }

  @Test
  void soDoesOneThatComesOnlyByName() {
    String text = "Could not add partitions to transaction due to errors: {t-0=%s}";

    assertThat(
            TransientFailures.include(
                new KafkaException(text.formatted(Errors.UNKNOWN_SERVER_ERROR))))
        .isTrue();
    assertThat(
            TransientFailures.include(new KafkaException(text.formatted(Errors.POLICY_VIOLATION))))
        .isFalse();
  }

  @Test
  void aMissingRightOrABrokenInvariantStopsTheService() {
    assertThat(TransientFailures.include(new TopicAuthorizationException("denied"))).isFalse();
    assertThat(TransientFailures.include(new IllegalStateException("broken"))).isFalse();
    assertThat(
            TransientFailures.include(
                new IllegalStateException(Errors.REQUEST_TIMED_OUT.message())))
        .isFalse();
    assertThat(TransientFailures.include(new KafkaException())).isFalse();
  }
}
