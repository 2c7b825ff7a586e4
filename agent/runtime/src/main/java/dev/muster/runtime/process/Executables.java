package dev.muster.runtime.process;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Finds programs the way that a shell would. */
final class Executables {
  /** Starts a program as the leader of a new process group. macOS ships Perl but no setsid. */
  static final List<String> IN_OWN_GROUP =
      onPath("setsid", System.getenv().getOrDefault("PATH", ""), Path.of(""))
          .map(setsid -> List.of(setsid.toString()))
          .orElse(List.of("perl", "-e", "setpgrp; exec @ARGV"));

  private Executables() {}

  static Optional<Path> onPath(String name, String searchPath, Path folder) {
    return Arrays.stream(searchPath.split(File.pathSeparator))
        .map(entry -> folder.resolve(entry).resolve(name).toAbsolutePath())
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .findFirst();
  }
}
