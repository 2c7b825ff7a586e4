package dev.muster.memory.govern;

import dev.muster.memory.text.Terms;
import dev.muster.schemas.memory.Evidence;
import dev.muster.schemas.memory.EvidenceKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Counts the independent sources behind a claim. However many agents cite one, it is one. */
final class Sources {
  private static final Pattern URL =
      Pattern.compile(
          "(?i)https?://(?:www\\.|m\\.)?([^/?#]+?)(?::80|:443)?(/[^?#]*)?(?:\\?([^#]*))?(?:#.*)?");
  private static final Pattern TRACKING =
      Pattern.compile("(?i)(?:utm_\\w+|fbclid|gclid|msclkid|mc_[ce]id|ref|spm)=.*|");
  private static final int FEWEST_TERMS_TO_COMPARE = 12;
  private static final double REPOST = 0.9;
  private static final double ON_TOPIC = 1 / 3.0;

  private record Source(String address, Set<String> terms) {
    boolean isSame(Source other) {
      int smaller = Math.min(terms.size(), other.terms.size());
      boolean reposted =
          smaller < FEWEST_TERMS_TO_COMPARE
              ? terms.equals(other.terms)
              : shared(terms, other.terms) >= REPOST * smaller;
      return reposted || (!address.isEmpty() && address.equals(other.address));
    }
  }

  private Sources() {}

  /** Only standing results of successful calls count, and only if they speak of the claim. */
  static int behind(String claim, List<Evidence> evidence) {
    Set<String> topic = terms(claim);
    List<List<Source>> groups = new ArrayList<>();
    for (Evidence piece : evidence) {
      var source = new Source(normalized(piece.getSource()), terms(piece.getContent()));
      if (piece.getKind() != EvidenceKind.TOOL_RESULT
          || piece.getRetraction() != null
          || shared(topic, source.terms()) < Math.max(1, ON_TOPIC * topic.size())) {
        continue;
      }
      // A copy of one page at the address of another shows that all three are one source.
      List<List<Source>> same =
          groups.stream().filter(group -> group.stream().anyMatch(source::isSame)).toList();
      groups.removeAll(same);
      groups.add(Stream.concat(same.stream().flatMap(List::stream), Stream.of(source)).toList());
    }
    return groups.size();
  }

  static String normalized(String source) {
    Matcher url = URL.matcher(source.strip());
    if (!url.matches()) {
      return source.strip().replaceFirst("^(?:\\./)+", "");
    }
    String path = Objects.toString(url.group(2), "").replaceFirst("/(?:index\\.html?)?$", "");
    String query =
        Pattern.compile("&")
            .splitAsStream(Objects.toString(url.group(3), ""))
            .filter(parameter -> !TRACKING.matcher(parameter).matches())
            .sorted()
            .collect(Collectors.joining("&"));
    return url.group(1).toLowerCase(Locale.ROOT) + path + "?" + query;
  }

  private static Set<String> terms(String text) {
    return Terms.of(text).stream().map(Terms.Term::text).collect(Collectors.toSet());
  }

  private static long shared(Set<String> some, Set<String> others) {
    return some.stream().filter(others::contains).count();
  }
}
