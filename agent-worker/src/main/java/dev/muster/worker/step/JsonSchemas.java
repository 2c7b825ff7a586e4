package dev.muster.worker.step;

import com.fasterxml.jackson.databind.JsonNode;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.muster.api.StepException;
import dev.muster.schemas.task.ErrorClass;
import java.util.List;

/** Checks values against JSON Schemas. It never fetches one that a schema refers to. */
public final class JsonSchemas {
  private static final int MOST_PROBLEMS = 10;
  private static final SchemaRegistry REGISTRY =
      SchemaRegistry.withDefaultDialect(
          SpecificationVersion.DRAFT_2020_12,
          registry -> registry.schemaLoader(loader -> loader.fetchRemoteResources(false)));

  private JsonSchemas() {}

  /**
   * Lists how the value breaks the schema.
   *
   * @throws StepException if the schema itself cannot be used
   */
  public static List<String> problems(JsonNode schema, JsonNode value) {
    try {
      Schema compiled = REGISTRY.getSchema(schema);
      return compiled.validate(value).stream()
          .limit(MOST_PROBLEMS)
          .map(
              problem ->
                  Texts.brief(
                      (problem.getInstanceLocation() + " " + problem.getMessage()).strip(), 400))
          .toList();
    } catch (RuntimeException | StackOverflowError e) {
      throw new StepException(
          ErrorClass.CONFIGURATION,
          "The JSON Schema cannot be used: " + Texts.brief(e.toString(), 400));
    }
  }
}
