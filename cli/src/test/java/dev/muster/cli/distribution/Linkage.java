package dev.muster.cli.distribution;

import static org.objectweb.asm.Opcodes.ACC_ABSTRACT;
import static org.objectweb.asm.Opcodes.ACC_INTERFACE;
import static org.objectweb.asm.Opcodes.ACC_PRIVATE;
import static org.objectweb.asm.Opcodes.ACC_STATIC;

import dev.muster.cli.distribution.ClassFile.Kind;
import dev.muster.cli.distribution.ClassFile.Use;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.BiPredicate;

/**
 * Finds what the JVM could not link, in a program's own classes and in the library code that they
 * reach. This is rapid type analysis: a virtual call reaches the methods of those classes that
 * reached code instantiates, or that are listed as providers of a reached service. Other reflection
 * is not followed.
 */
final class Linkage {
  private static final String CONSTRUCTOR = "<init>";

  private record Method(ClassFile owner, String member) {}

  private final Jars jars;
  private final BiPredicate<String, String> optional;
  private final SortedSet<String> problems = new TreeSet<>();
  private final Deque<Method> unread = new ArrayDeque<>();
  private final Set<Method> reached = new HashSet<>();
  private final Set<ClassFile> loaded = new HashSet<>();
  private final Set<ClassFile> instantiated = new HashSet<>();
  private final Map<ClassFile, Set<ClassFile>> lineages = new HashMap<>();
  private final Map<ClassFile, List<ClassFile>> instances = new HashMap<>();
  private final Map<ClassFile, Set<String>> virtualCalls = new HashMap<>();

  private Linkage(Jars jars, BiPredicate<String, String> optional) {
    this.jars = jars;
    this.optional = optional;
  }

  /**
   * One sentence for each reference that would fail.
   *
   * @param prefix of the program's own classes, all of whose methods count as reached
   * @param optional says whether the class that is named first does without the second
   */
  static SortedSet<String> problems(
      Jars jars, String prefix, BiPredicate<String, String> optional) {
    var linkage = new Linkage(jars, optional);
    for (String name : jars.classesUnder(prefix)) {
      ClassFile own = jars.find(name).orElseThrow();
      linkage.instantiate(own);
      own.uses.keySet().forEach(method -> linkage.reach(own, method));
    }
    while (!linkage.unread.isEmpty()) {
      Method method = linkage.unread.remove();
      for (Use use : method.owner.uses.getOrDefault(method.member, List.of())) {
        linkage.load(method.owner, use.owner()).ifPresent(to -> linkage.link(method, use, to));
      }
    }
    return linkage.problems;
  }

  private void link(Method from, Use use, ClassFile target) {
    String member = use.member();
    // The compiler has checked the program against the JDK, and libraries test for its version.
    if (use.kind() == Kind.TYPE || target.inJdk()) {
      return;
    }
    boolean constructor = member.startsWith(CONSTRUCTOR);
    Optional<ClassFile> declarer =
        (constructor ? Set.of(target) : lineage(target))
            .stream().filter(type -> type.members.containsKey(member)).findFirst();
    if (declarer.isEmpty() || !fits(from.owner, use, target, declarer.get())) {
      if (isWhole(target) && !optional.test(from.owner.name, target.name)) {
        String fault = declarer.isEmpty() ? "lacks" : "declares otherwise";
        report(
            from.owner,
            "uses %s.%s, which %s %s".formatted(target.name, member, target.jar, fault));
      }
      return;
    }
    reach(declarer.get(), member);
    if (constructor) {
      instantiate(target);
    } else if ((use.kind() == Kind.VIRTUAL || use.kind() == Kind.INTERFACE)
        && virtualCalls.computeIfAbsent(target, type -> new HashSet<>()).add(member)) {
      instances.getOrDefault(target, List.of()).forEach(type -> dispatch(type, member));
    }
  }

  private static boolean fits(ClassFile from, Use use, ClassFile target, ClassFile declarer) {
    return declarer.has(use.member(), ACC_STATIC) == (use.kind() == Kind.STATIC)
        && use.kind() != (target.is(ACC_INTERFACE) ? Kind.VIRTUAL : Kind.INTERFACE)
        && (!declarer.has(use.member(), ACC_PRIVATE) || declarer.jar.equals(from.jar));
  }

  private Optional<ClassFile> load(ClassFile from, String name) {
    Optional<ClassFile> found = jars.find(name);
    if (found.isEmpty() && !optional.test(from.name, name)) {
      report(from, "uses " + name + ", which no jar has");
    }
    found.ifPresent(this::load);
    return found;
  }

  private void load(ClassFile type) {
    if (!loaded.add(type)) {
      return;
    }
    type.supertypes.forEach(name -> load(type, name));
    reach(type, "<clinit>()V");
    for (String name : jars.providersOf(type.name)) {
      load(type, name)
          .ifPresent(
              provider -> {
                reach(provider, CONSTRUCTOR + "()V");
                instantiate(provider);
              });
    }
  }

  private void instantiate(ClassFile type) {
    load(type);
    if (type.is(ACC_ABSTRACT) || !instantiated.add(type)) {
      return;
    }
    for (ClassFile supertype : lineage(type)) {
      instances.computeIfAbsent(supertype, unused -> new ArrayList<>()).add(type);
      // The JDK's code is not read, so it may call any method that it declares.
      Set<String> called =
          supertype.inJdk()
              ? supertype.uses.keySet()
              : virtualCalls.getOrDefault(supertype, Set.of());
      called.stream()
          .filter(method -> !method.startsWith("<"))
          .forEach(method -> dispatch(type, method));
    }
  }

  private void dispatch(ClassFile type, String method) {
    boolean implemented = false;
    for (ClassFile supertype : lineage(type)) {
      if (supertype.members.containsKey(method) && !supertype.has(method, ACC_ABSTRACT)) {
        reach(supertype, method);
        implemented = true;
        if (!supertype.is(ACC_INTERFACE)) {
          return;
        }
      }
    }
    if (!implemented && isWhole(type)) {
      report(type, "does not implement " + method);
    }
  }

  private void reach(ClassFile owner, String member) {
    var method = new Method(owner, member);
    if (!owner.inJdk() && reached.add(method)) {
      unread.add(method);
    }
  }

  /** The type, its superclasses from the nearest on, and then its interfaces. */
  private Set<ClassFile> lineage(ClassFile type) {
    Set<ClassFile> lineage = lineages.get(type);
    if (lineage == null) {
      lineage = new LinkedHashSet<>(List.of(type));
      for (String name : type.supertypes) {
        jars.find(name).map(this::lineage).ifPresent(lineage::addAll);
      }
      lineages.put(type, lineage);
    }
    return lineage;
  }

  /** A missing supertype is reported once, and not again for each member that it would declare. */
  private boolean isWhole(ClassFile type) {
    return lineage(type).stream()
        .flatMap(supertype -> supertype.supertypes.stream())
        .allMatch(name -> jars.find(name).isPresent());
  }

  private void report(ClassFile culprit, String problem) {
    problems.add(culprit.jar + ": " + culprit.name + " " + problem);
  }
}
