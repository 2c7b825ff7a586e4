package dev.muster.ledger.rules;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Which rows a query wants.
 *
 * @param table may be left out if the ledger has only one
 * @param where columns and the text that each must show; a whole key is looked up directly
 */
public record RowFilter(
    @Nullable String table, Map<String, String> where, boolean incomplete, boolean conflicted) {}
