package dev.muster.schemas.routes;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** Builds one entry of the catalogue. */
final class RouteSpec {
  record Parameter(String place, String name, String type, String description, boolean required) {}

  final String method;
  final String path;
  final @Nullable ServiceName owner;
  final String summary;
  final List<Parameter> parameters = new ArrayList<>();
  List<Role> roles = List.of();
  @Nullable BodyType request;
  BodyType reply = new BodyType.Binary();
  @Nullable OperatorAction action;

  RouteSpec(String method, String path, @Nullable ServiceName owner, String summary) {
    this.method = method;
    this.path = path;
    this.owner = owner;
    this.summary = summary;
  }

  /** A route that is not in the OpenAPI document, and is never forwarded. */
  static RouteSpec local(String method, String path, Role... roles) {
    return new RouteSpec(method, path, null, "").needs(roles);
  }

  RouteSpec needs(Role... anyOf) {
    roles = List.of(anyOf);
    return this;
  }

  RouteSpec text(String name, String description) {
    return add(new Parameter("query", name, "string", description, false));
  }

  RouteSpec required(String name, String description) {
    return add(new Parameter("query", name, "string", description, true));
  }

  RouteSpec number(String name, String description) {
    return add(new Parameter("query", name, "integer", description, false));
  }

  RouteSpec flag(String name, String description) {
    return add(new Parameter("query", name, "boolean", description, false));
  }

  RouteSpec paged() {
    return text("after", "The `next` of the page before.")
        .number("limit", "From 1 to 1000; 100 by default.");
  }

  RouteSpec consistent() {
    return number("offset", "Answer only once the service has applied this offset of its input.");
  }

  RouteSpec partitioned() {
    return number("partition", "The partition that `offset` belongs to.");
  }

  RouteSpec resumable() {
    return header("Last-Event-ID", "Begin after the event with this id.")
        .number("after", "The same, for a client that cannot set a header.");
  }

  RouteSpec idempotent() {
    return header(Route.IDEMPOTENCY_KEY, "A repeat with the same key and content changes nothing.");
  }

  RouteSpec takes(Class<? extends SpecificRecord> type) {
    return takes(new BodyType.Whole(type));
  }

  RouteSpec takes(@Nullable BodyType type) {
    request = type;
    return this;
  }

  RouteSpec gives(Class<? extends SpecificRecord> type) {
    return gives(new BodyType.Whole(type));
  }

  RouteSpec gives(String... properties) {
    return gives(new BodyType.Properties(List.of(properties), Map.of()));
  }

  RouteSpec gives(BodyType type) {
    reply = type;
    return this;
  }

  RouteSpec lists(String field, Class<? extends SpecificRecord> type) {
    return gives(new BodyType.Listing(field, type));
  }

  /** Makes this an operator's command; {@link OperatorAction} explains the arguments. */
  RouteSpec sends(Class<? extends SpecificRecord> type, String field, String... keys) {
    action = new OperatorAction(type, field, List.of(keys), Map.of());
    return idempotent()
        .takes(keys.length == 0 ? null : new BodyType.Partial(type, List.of(keys), List.of()))
        .gives("command_id:string", "offset:integer", "message:string");
  }

  RouteSpec setting(String field, boolean value) {
    OperatorAction sent = Objects.requireNonNull(action);
    action = new OperatorAction(sent.type(), sent.field(), sent.keys(), Map.of(field, value));
    return this;
  }

  private RouteSpec header(String name, String description) {
    return add(new Parameter("header", name, "string", description, false));
  }

  private RouteSpec add(Parameter parameter) {
    parameters.add(parameter);
    return this;
  }
}
