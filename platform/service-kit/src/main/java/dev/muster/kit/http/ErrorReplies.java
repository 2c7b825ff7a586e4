package dev.muster.kit.http;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.common.InvalidInputException;
import io.micronaut.context.annotation.Primary;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.MediaType;
import io.micronaut.http.MutableHttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Error;
import io.micronaut.http.server.exceptions.response.ErrorContext;
import io.micronaut.http.server.exceptions.response.ErrorResponseProcessor;
import jakarta.inject.Singleton;
import java.util.Locale;

/** Gives every error the same shape, the framework's own included. */
@Controller
final class ErrorReplies {
  @Error(global = true)
  HttpResponse<byte[]> refused(ApiException refusal) {
    return refusal.reply();
  }

  @Error(global = true)
  HttpResponse<byte[]> invalid(InvalidInputException problem) {
    return ApiException.badRequest(String.valueOf(problem.getMessage())).reply();
  }

  @Primary
  @Singleton
  static final class FrameworkErrors implements ErrorResponseProcessor<JsonNode> {
    @Override
    public MutableHttpResponse<JsonNode> processResponse(
        ErrorContext context, MutableHttpResponse<?> response) {
      String code = response.getStatus().name().toLowerCase(Locale.ROOT);
      String message =
          context.getErrors().stream().map(error -> error.getMessage()).collect(joining("; "));
      JsonNode body = Replies.error(code, message.isEmpty() ? response.reason() : message);
      return response.body(body).contentType(MediaType.APPLICATION_JSON_TYPE);
    }
  }
}
