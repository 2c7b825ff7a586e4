package dev.muster.cli.ledger;

import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Tone;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "rows", description = "List a ledger's rows.")
final class RowsCommand extends StackCommand {
  @Mixin private Selection selection;

  @Option(
      names = "--incomplete",
      description = "Only rows that failed, lack a required field or have a conflict.")
  private boolean incomplete;

  @Override
  protected int run(Stack stack) {
    List<LedgerTable> tables =
        selection.namesRows()
            ? List.of(selection.onlyTable(stack.api()))
            : selection.tables(stack.api());
    for (LedgerTable table : tables) {
      if (tables.size() > 1) {
        output.line(Tone.HEADING, "Table " + table.name(), "");
      }
      table.show(
          incomplete
              ? selection.rows(stack.api(), table, "incomplete")
              : selection.rows(stack.api(), table),
          output);
    }
    return Exit.OK;
  }
}
