package dev.muster.cli.memory;

import dev.muster.cli.connection.Stack;
import dev.muster.cli.output.CliException;
import dev.muster.schemas.memory.Confirm;
import dev.muster.schemas.memory.Correct;
import dev.muster.schemas.memory.Forget;
import dev.muster.schemas.memory.ForgetUser;
import dev.muster.schemas.memory.Reject;
import dev.muster.schemas.memory.Retract;
import dev.muster.schemas.memory.Scope;
import dev.muster.schemas.memory.Tidy;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands by which a person decides about what is remembered. */
final class ReviewCommands {
  private ReviewCommands() {}

  /** A decision about one memory or piece of evidence, whose reason goes into the history. */
  abstract static class Verdict extends UserCommand {
    @Parameters(index = "0", paramLabel = "ID", description = "What the decision is about.")
    String id;

    @Option(names = "--reason", paramLabel = "TEXT", description = "Why, for the history.")
    String reason = "";
  }

  @Command(
      name = "confirm",
      description = "Make a candidate active, or settle a flagged memory in its favour.")
  static final class ConfirmCommand extends Verdict {
    @Option(
        names = "--scope",
        converter = ScopeText.class,
        description = "Move it to this scope: " + ScopeText.FORMS + ".")
    private @Nullable Scope scope;

    @Option(
        names = "--keep-both",
        description = "Leave the memories that it conflicts with active.")
    private boolean keepBoth;

    @Override
    protected int run(Stack stack) {
      return carryOut(stack, new Confirm(id, reason, scope, keepBoth, List.of(), List.of()));
    }
  }

  @Command(name = "reject", description = "Turn a memory down, and keep its history.")
  static final class RejectCommand extends Verdict {
    @Override
    protected int run(Stack stack) {
      return carryOut(stack, new Reject(id, reason));
    }
  }

  @Command(name = "correct", description = "Replace a memory with a new version, at once.")
  static final class CorrectCommand extends Verdict {
    @Parameters(index = "1", paramLabel = "TEXT", description = "What it should say.")
    private String text;

    @Override
    protected int run(Stack stack) {
      return carryOut(stack, new Correct(id, text, reason));
    }
  }

  @Command(name = "retract", description = "Withdraw evidence, and flag what rests on it.")
  static final class RetractCommand extends Verdict {
    @Override
    protected int run(Stack stack) {
      return carryOut(stack, new Retract(id, reason));
    }
  }

  @Command(name = "forget", description = "Erase a memory with its history, or a whole user.")
  static final class ForgetCommand extends UserCommand {
    @Parameters(paramLabel = "ID", arity = "0..1", description = "The memory.")
    private @Nullable String id;

    @Option(names = "--all", description = "Erase all that is kept for the user named by --user.")
    private boolean all;

    @Override
    protected int run(Stack stack) throws InterruptedException {
      if (all ? id != null || namedUser == null : id == null) {
        throw CliException.badInput("Name a memory, or erase a whole user with --user USER --all.");
      }
      int exit = carryOut(stack, id == null ? new ForgetUser() : new Forget(id));
      // A stack that was started for this command stops with it, and must have seen the change.
      Searchable.await(stack, user(), output);
      return exit;
    }
  }

  @Command(name = "tidy", description = "Run maintenance over all of a user's memories now.")
  static final class TidyCommand extends UserCommand {
    @Override
    protected int run(Stack stack) {
      return carryOut(stack, new Tidy());
    }
  }
}
