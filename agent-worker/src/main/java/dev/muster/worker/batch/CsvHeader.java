package dev.muster.worker.batch;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Matches the cells of a header to the column names that a task uses, however they were typed. */
final class CsvHeader {
  private CsvHeader() {}

  static boolean hasAll(List<String> cells, List<String> names) {
    return names.stream().allMatch(name -> find(cells, name).isPresent());
  }

  static Optional<String> find(List<String> cells, String name) {
    return cells.stream().filter(cell -> fold(cell).equals(fold(name))).findFirst();
  }

  /**
   * The columns' names; an empty one for a cell that is empty.
   *
   * <p>A column that the task names takes the task's spelling. If the task's key is in lower case
   * and the file's is not, the file was retyped, and its other columns are lowered to match.
   */
  static List<String> names(List<String> cells, List<String> key, List<String> named, long line) {
    boolean retyped =
        key.stream()
            .anyMatch(
                name ->
                    name.equals(lower(name))
                        && find(cells, name).filter(cell -> !cell.equals(lower(cell))).isPresent());
    var seen = new HashSet<String>();
    var names = new ArrayList<String>();
    for (String cell : cells) {
      if (!cell.isEmpty() && !seen.add(fold(cell))) {
        throw new InvalidInputException(
            "line %d: the header has the column %s twice".formatted(line, Spelling.quote(cell)));
      }
      names.add(find(named, cell).orElse(retyped ? lower(cell) : cell));
    }
    return names;
  }

  private static String fold(String name) {
    return lower(Normalizer.normalize(name, Normalizer.Form.NFKC))
        .strip()
        .replaceAll("[\\s_-]+", "_");
  }

  private static String lower(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
