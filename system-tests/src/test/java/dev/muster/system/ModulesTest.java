package dev.muster.system;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingInt;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The size and names of the main sources. Generated classes are not among them. */
class ModulesTest {
  private record Source(String module, String name, int lines) {}

  private static final List<Source> SOURCES = new ArrayList<>();

  @BeforeAll
  static void readSources() throws IOException {
    String pom = Folders.read(MusterProcess.CHECKOUT.resolve("pom.xml"));
    for (var module : Pattern.compile("<module>(.*)</module>").matcher(pom).results().toList()) {
      Path main = MusterProcess.CHECKOUT.resolve(module.group(1)).resolve("src/main/java");
      try (Stream<Path> files = Files.isDirectory(main) ? Files.walk(main) : Stream.empty()) {
        files
            .filter(Files::isRegularFile)
            .map(
                file ->
                    new Source(
                        module.group(1), file.getFileName().toString(), Folders.lines(file).size()))
            .forEach(SOURCES::add);
      }
    }
  }

  @Test
  void noModuleHoldsMoreThanAFifthOfTheLines() {
    Map<String, Integer> lines =
        SOURCES.stream().collect(groupingBy(Source::module, summingInt(Source::lines)));
    int all = SOURCES.stream().mapToInt(Source::lines).sum();

    assertThat(lines)
        .isNotEmpty()
        .allSatisfy((module, own) -> assertThat(own).as(module).isLessThanOrEqualTo(all / 5));
  }

  @Test
  void noTwoClassesShareAName() {
    assertThat(SOURCES.stream().map(Source::name).filter(name -> !name.startsWith("package-info")))
        .isNotEmpty()
        .doesNotHaveDuplicates();
  }
}
