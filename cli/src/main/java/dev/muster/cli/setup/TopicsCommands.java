package dev.muster.cli.setup;

import picocli.CommandLine.Command;

/** What a namespace needs on a cluster. */
@Command(
    name = "topics",
    description = "Show or create the topics, subjects and ACLs that a cluster needs.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {PlanCommand.class, ApplyCommand.class})
public final class TopicsCommands {}
