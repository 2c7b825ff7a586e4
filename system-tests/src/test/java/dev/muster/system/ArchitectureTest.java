package dev.muster.system;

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
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArchitectureTest {
  private static final List<String> SERVICES =
      List.of("scheduler", "journal", "ledger", "memory", "gateway", "worker", "infra");
  private static final String ADMISSION = "dev.muster.scheduler.admission..";
  private static final JavaClasses MUSTER =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.muster");

  @Test
  void servicesNeverUseEachOther() {
    for (String service : SERVICES) {
      String[] others =
          SERVICES.stream()
              .filter(other -> !other.equals(service))
              .map(ArchitectureTest::packagesOf)
              .toArray(String[]::new);
      noClasses()
          .that()
          .resideInAPackage(packagesOf(service))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(others)
          .allowEmptyShould(true)
          .check(MUSTER);
    }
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
