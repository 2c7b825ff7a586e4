package dev.muster.gateway.openapi;

import dev.muster.gateway.GatewayRole;
import dev.muster.kit.Needs;
import dev.muster.kit.http.Replies;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Get;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;

@GatewayRole
@Controller("/api/v1")
final class DocumentRoutes {
  @Get("/openapi.json")
  @Needs({})
  @ExecuteOn(TaskExecutors.BLOCKING)
  HttpResponse<byte[]> document() {
    return Replies.json(ApiDocument.build());
  }
}
