package dev.muster.expressions;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.muster.api.StepException;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.task.ErrorClass;
import java.util.List;
import java.util.function.Supplier;

/** Checks values against JSON Schemas. It never fetches one that a schema refers to. */
public final class JsonSchemas {
  private static final int MOST_PROBLEMS = 10;

  /** Served from the library's own jar. */
  private static final SchemaLocation META =
      SchemaLocation.of(SpecificationVersion.DRAFT_2020_12.getDialectId());

  private static final SchemaRegistry REGISTRY =
      SchemaRegistry.withDefaultDialect(
          SpecificationVersion.DRAFT_2020_12,
          registry ->
              registry
                  .schemaLoader(loader -> loader.fetchRemoteResources(false))
                  .schemaRegistryConfig(SchemaCost.CONFIG));

  private JsonSchemas() {}

  /** Throws unless the schema is one, so that a slip such as an unknown type is not ignored. */
  public static void checkUsable(JsonNode schema) {
    try {
      List<String> problems =
          schema.has("$schema") ? List.of() : validate(() -> REGISTRY.getSchema(META), schema);
      if (!problems.isEmpty()) {
        throw new StepException(
            ErrorClass.CONFIGURATION, "The JSON Schema is not valid: " + problems.getFirst());
      }
      validate(() -> REGISTRY.getSchema(schema), NullNode.getInstance());
    } catch (CostLimit.Exceeded e) {
      throw new StepException(
          ErrorClass.CONFIGURATION, "The JSON Schema is too costly: " + e.getMessage());
    }
  }

  /**
   * Lists how the value breaks the schema. A value that is too costly to check does not pass.
   *
   * @throws StepException if the schema itself cannot be used
   */
  public static List<String> problems(JsonNode schema, JsonNode value) {
    try {
      return validate(() -> REGISTRY.getSchema(schema), value);
    } catch (CostLimit.Exceeded e) {
      return List.of("the value is too costly to check against the schema: " + e.getMessage());
    }
  }

  private static List<String> validate(Supplier<Schema> schema, JsonNode value) {
    try {
      return SchemaCost.validate(schema.get(), value).stream()
          .limit(MOST_PROBLEMS)
          .map(
              problem ->
                  Texts.brief(
                      (problem.getInstanceLocation() + " " + problem.getMessage()).strip(), 400))
          .toList();
    } catch (StackOverflowError e) {
      throw new CostLimit.Exceeded("a $ref leads back to itself, or a pattern repeats too deeply");
    } catch (RuntimeException e) {
      throw new StepException(
          ErrorClass.CONFIGURATION,
          "The JSON Schema cannot be used: " + Texts.brief(e.toString(), 400));
    }
  }
}
