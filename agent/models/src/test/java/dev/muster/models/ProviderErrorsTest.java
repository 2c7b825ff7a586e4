package dev.muster.models;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.api.ModelException.Kind;
import java.net.http.HttpHeaders;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProviderErrorsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "The input token count (70000) exceeds the maximum number of tokens allowed (65536).",
        "Input tokens exceed the configured limit of 272000 tokens.",
        "Input is too long for requested model.",
        "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
        "Please reduce the length of the messages or completion.",
        "The number of tokens to keep from the initial prompt is greater than the context length",
        "request (9000 tokens) exceeds the available context size (8192 tokens)",
        "Prompt contains 40000 tokens, too large for model with 32768 maximum context length",
        "The decoder prompt (length 5000) is longer than the maximum model length of 4096.",
        "`inputs` tokens + `max_new_tokens` must be <= 4096",
        "Your request exceeded model token limit: 8192",
        "invalid params, context window exceeds limit",
        "Range of input length should be [1, 30720]",
        "too many tokens: total number of tokens in the prompt cannot exceed 4081",
        "input length and `max_tokens` exceed context limit: 190000 + 16000 > 200000"
      })
  void knowsEachServersWordsForTooLong(String words) {
    assertThat(ProviderErrors.classify(400, words)).isEqualTo(Kind.CONTEXT_OVERFLOW);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      429 | Too many tokens, please wait before trying again.                | UNAVAILABLE
      429 | Request too large for m on tokens per min: Limit 10, Requested 20 | CONTEXT_OVERFLOW
      504 | context deadline exceeded                                        | UNAVAILABLE
      400 | max_tokens is too large: 16000                                   | REJECTED
      500 | image input is not supported - hint: provide the mmproj          | REJECTED
      """)
  void isNotMisledBySimilarWords(int status, String words, Kind expected) {
    assertThat(ProviderErrors.classify(status, words)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"250,250", "soon,2000", "999999999,600000"})
  void prefersAPauseInMilliseconds(String millis, long expected) {
    var headers =
        HttpHeaders.of(
            Map.of("Retry-After-Ms", List.of(millis), "Retry-After", List.of("2")),
            (name, value) -> true);

    assertThat(ProviderErrors.retryAfter(headers, Instant.EPOCH)).hasMillis(expected);
  }
}
