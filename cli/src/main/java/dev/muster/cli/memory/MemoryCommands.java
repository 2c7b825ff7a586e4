package dev.muster.cli.memory;

import picocli.CommandLine.Command;

/** Groups the memory commands. */
@Command(
    name = "memory",
    description = "Govern what agents remember.",
    subcommands = {
      AddCommand.class,
      ImportCommand.class,
      RecallCommand.class,
      Listings.All.class,
      Listings.Review.class,
      Verdicts.ConfirmCommand.class,
      Verdicts.RejectCommand.class,
      Verdicts.CorrectCommand.class,
      Verdicts.ForgetCommand.class,
      Verdicts.RetractCommand.class,
      Verdicts.TidyCommand.class,
      Listings.History.class,
      EvidenceCommand.class,
      TraceCommand.class
    })
public final class MemoryCommands {}
