package dev.muster.cli.ledger;

import picocli.CommandLine.Command;

/** The group of ledger commands. */
@Command(
    name = "ledger",
    description = "Read and settle a ledger.",
    subcommands = {
      RowsCommand.class,
      ChangesCommand.class,
      ConflictsCommand.class,
      ResolveCommand.class,
      ExportCommand.class
    })
public final class LedgerCommands {}
