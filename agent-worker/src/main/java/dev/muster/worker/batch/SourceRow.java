package dev.muster.worker.batch;

import com.fasterxml.jackson.databind.JsonNode;

/**
 * A row as its source gave it.
 *
 * @param place its line in a file, or its position in a list, from 1
 */
record SourceRow(long place, JsonNode values) {}
