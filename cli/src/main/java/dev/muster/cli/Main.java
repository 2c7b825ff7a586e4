package dev.muster.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.cli.output.Failures;
import dev.muster.schemas.common.Durations;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The {@code muster} command. */
@Command(
    name = "muster",
    description = "Run multi-agent work on Kafka.",
    synopsisSubcommandLabel = "COMMAND",
    footer = {
      "",
      "Exit codes: 0 all succeeded, 1 something failed, 2 bad usage or input,",
      "3 something was partial and nothing failed."
    })
public final class Main {
  private static final String VERSION = "0.1.0";
  private static final int HELP_WIDTH = 100;
  private static final int HELP_OPTION_WIDTH = 32;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      order = 200,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      description = "Show the version.")
  boolean version;

  private Main() {}

  public static void main(String[] args) {
    // By default the JDK withholds the password in HTTPS_PROXY from the proxy that it is meant for.
    System.getProperties().putIfAbsent("jdk.http.auth.tunneling.disabledSchemes", "");
    if (args.length > 0 && args[0].equals("serve")) {
      // The first Kafka client waits for this, and a restart for that client.
      Thread.ofPlatform().daemon().start(ManagementFactory::getPlatformMBeanServer);
    }
    // Not System.out, which hides a closed pipe and takes its encoding from the locale.
    var out = new PrintWriter(new FileOutputStream(FileDescriptor.out), true, UTF_8);
    var err = new PrintWriter(new FileOutputStream(FileDescriptor.err), true, UTF_8);
    System.exit(run(out, err, args));
  }

  /** Runs one command in this process, and returns its exit code. */
  public static int run(PrintWriter out, PrintWriter err, String... args) {
    var muster = new CommandLine(new Main());
    muster.getCommandSpec().version("muster " + VERSION);
    Commands.neededFor(List.of(args)).forEach(muster::addSubcommand);
    tidyHelp(muster);
    return muster
        .setOut(out)
        .setErr(err)
        .setUsageHelpWidth(HELP_WIDTH)
        .setUsageHelpLongOptionsMaxWidth(HELP_OPTION_WIDTH)
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .registerConverter(Duration.class, Durations::parse)
        .setParameterExceptionHandler(Failures::badUsage)
        .setExecutionExceptionHandler((failure, command, parsed) -> Failures.report(failure, err))
        .execute(args.length == 0 ? new String[] {"--help"} : args);
  }

  /** A command's own options come first, and those that every command has after them. */
  private static void tidyHelp(CommandLine command) {
    command.getCommandSpec().usageMessage().abbreviateSynopsis(true).sortOptions(false);
    command.getSubcommands().values().forEach(Main::tidyHelp);
  }
}
