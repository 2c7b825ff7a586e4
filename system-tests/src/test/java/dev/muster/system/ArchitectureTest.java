package dev.muster.system;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.time.Clock;
import java.time.Instant;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArchitectureTest {
  /** Each module's package, and the packages that it may use besides {@code schemas}. */
  private static final String MAY_USE =
      """
      schemas:
      api:
      client:
      config:
      expressions: api
      runtime: api config expressions
      models: api config runtime
      tools: api config expressions runtime
      kernel: api config expressions runtime models tools
      worker: api client config runtime models tools kernel
      kit: client
      scheduler: kit
      journal: kit
      ledger: kit
      memory: kit
      gateway: kit client
      trigger: api kit client config expressions
      index: kit
      infra:
      stack: api client config runtime models kernel worker kit scheduler journal ledger memory gateway trigger index infra
      cli: api client config stack kernel.replay
      """;

  private static final String ADMISSION = "dev.muster.scheduler.admission..";
  private static final JavaClasses MUSTER =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.muster");

  static Stream<String> modules() {
    return MAY_USE.lines();
  }

  @ParameterizedTest
  @MethodSource("modules")
  void aModuleUsesOnlyThoseThatItMay(String rule) {
    String[] names = (rule + " schemas").split(":? ");
    String[] allowed = Stream.of(names).map(ArchitectureTest::packagesOf).toArray(String[]::new);
    noClasses()
        .that()
        .resideInAPackage(allowed[0])
        .should()
        .dependOnClassesThat(resideInAPackage("dev.muster..").and(resideOutsideOfPackages(allowed)))
        .check(MUSTER);
  }

  @Test
  void everyClassBelongsToAModuleThatHasARule() {
    String[] known = modules().map(rule -> packagesOf(rule.split(":")[0])).toArray(String[]::new);
    classes().should().resideInAnyPackage(known).check(MUSTER);
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("dev.muster.(**)").should().beFreeOfCycles().check(MUSTER);
  }

  @ParameterizedTest
  @ValueSource(strings = {ADMISSION, "dev.muster.kernel.."})
  void theCoresKnowNeitherKafkaNorMicronaut(String core) {
    noClasses()
        .that()
        .resideInAPackage(core)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.kafka..", "org.rocksdb..", "io.micronaut..")
        .check(MUSTER);
  }

  @Test
  void admissionHasNoClockAndNoChance() {
    noClasses()
        .that()
        .resideInAPackage(ADMISSION)
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Clock.class, Random.class, ThreadLocalRandom.class)
        .orShould()
        .callMethod(Instant.class, "now")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(Math.class, "random")
        .orShould()
        .callMethod(UUID.class, "randomUUID")
        .check(MUSTER);
  }

  @ParameterizedTest
  @ValueSource(strings = {"client", "api"})
  void thePublicLibrariesNeedNoFramework(String library) {
    noClasses()
        .that()
        .resideInAPackage(packagesOf(library))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.micronaut..", "org.apache.kafka.streams..", packagesOf("kit"))
        .check(MUSTER);
  }

  /** docs/reference/compatibility.md lists the same types. */
  @Test
  void thePublicLibrariesExposeOnlySupportedTypes() {
    var exposed =
        MUSTER.stream()
            .filter(type -> type.getPackageName().matches("dev\\.muster\\.(api|client)"))
            .filter(type -> type.getModifiers().contains(JavaModifier.PUBLIC))
            .filter(type -> !type.getSimpleName().equals("Internal"))
            .flatMap(type -> type.getMembers().stream())
            .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
            .flatMap(member -> member.getAllInvolvedRawTypes().stream())
            .map(JavaClass::getName)
            .filter(
                name ->
                    !name.matches("(java|com.fasterxml.jackson|dev.muster.(api|client))\\..*|\\w+"))
            .map(name -> name.replace("dev.muster.schemas.", ""))
            .filter(name -> !name.startsWith("task."))
            .distinct();

    assertThat(exposed)
        .containsExactlyInAnyOrder(
            "admission.Allowance",
            "admission.Progress",
            "admission.Spend",
            "ledger.LedgerReceipt",
            "ledger.RowPage",
            "ledger.TableSpec",
            "ledger.TableState",
            "memory.Evidence",
            "memory.Memory",
            "memory.MemoryKind",
            "memory.MemoryResult",
            "memory.Recalled",
            "memory.ScopeLevel");
  }

  private static String packagesOf(String module) {
    return "dev.muster." + module + "..";
  }
}
