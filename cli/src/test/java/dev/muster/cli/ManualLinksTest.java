package dev.muster.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ManualLinksTest {
  private static final Path DOCS = Manual.ROOT.resolve("docs");

  @Test
  void everyLinkLeadsToAFileAndAHeading() {
    List<Link> links = Manual.pages().stream().flatMap(ManualLinksTest::links).toList();

    assertThat(links).isNotEmpty().filteredOn(link -> !link.resolves()).isEmpty();
  }

  @Test
  void theIndexListsEveryPage() {
    Path index = DOCS.resolve("README.md");
    List<Path> pages =
        Manual.pages().stream().filter(p -> p.startsWith(DOCS) && !p.equals(index)).toList();

    assertThat(links(index).map(Link::file)).containsAll(pages);
  }

  @Test
  void everyPageThatCodeOrAnExampleNamesExists() {
    // Tests make up files such as docs/a.md.
    List<String> named =
        Manual.files(".*\\.(java|yaml|xml|py|js|avdl|sh)|muster|Dockerfile").stream()
            .flatMap(file -> Manual.find("\\b(docs/[a-z/-]{3,}\\.md)", Manual.read(file)))
            .toList();

    assertThat(named).isNotEmpty().allSatisfy(p -> assertThat(Manual.ROOT.resolve(p)).exists());
  }

  private static Stream<Link> links(Path page) {
    return Manual.find("]\\((?!https?:)([^)\\s]+)\\)", Manual.prose(page))
        .map(target -> new Link(page, target));
  }

  private record Link(Path page, String target) {
    Path file() {
      String path = target.split("#")[0];
      return path.isEmpty() ? page : page.resolveSibling(path).normalize();
    }

    boolean resolves() {
      String[] parts = target.split("#");
      return Files.exists(file())
          && (parts.length == 1
              || Manual.find("(?m)^#+ (.*)", Manual.prose(file()))
                  .map(title -> title.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", ""))
                  .anyMatch(title -> title.replace(' ', '-').equals(parts[1])));
    }
  }
}
