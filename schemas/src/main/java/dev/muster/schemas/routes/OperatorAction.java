package dev.muster.schemas.routes;

import java.util.List;
import java.util.Map;
import org.apache.avro.specific.SpecificRecord;

/**
 * How a request becomes a command to the scheduler.
 *
 * @param field the field that the path's {@code id} sets
 * @param keys the fields that the body may set
 * @param fixed the fields that the route itself sets
 */
public record OperatorAction(
    Class<? extends SpecificRecord> type,
    String field,
    List<String> keys,
    Map<String, Boolean> fixed) {}
