"""What an agent can do. Every call goes through the worker's journal."""

import math
import threading
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from muster._channel import Channel
from muster._errors import BudgetExhausted, MusterError, StepError, describe, duration

T = TypeVar("T")


@dataclass
class Step:
    """What the body of a running step knows."""

    idempotency_key: str
    """The same each time that this step of this task runs."""

    _usage: dict[str, int] | None = field(default=None, repr=False)

    def used(self, *, input_tokens: int = 0, output_tokens: int = 0, cost_usd: float = 0) -> None:
        """Replaces the step's worst case with what it really used."""
        self._usage = {
            "tokens": input_tokens + output_tokens,
            "input_tokens": input_tokens,
            "output_tokens": output_tokens,
            "cost_micros": _micros(cost_usd),
        }


@dataclass(frozen=True)
class ToolResult:
    """What a tool call gave. A failed call is a result too, with `error` set."""

    summary: str
    output: Any
    error: dict[str, Any] | None
    evidence_id: str | None


class Context:
    """One attempt at one task.

    After a crash or a wait, the agent's function starts again from its top, and each call that the
    journal holds returns its recorded result. So the function must make the same calls in the same
    order, and keep anything that can differ between runs inside a step.
    """

    def __init__(self, channel: Channel, start: dict[str, Any]) -> None:
        self.request: dict[str, Any] = start["request"]
        self.input: Any = self.request.get("input")
        self.attempt: int = start["attempt"]
        self.tools: list[dict[str, Any]] = start["tools"]
        self.delegates: list[str] = start["delegates"]
        self.restored: Any = start["checkpoint"]
        """The state of the last checkpoint of an earlier attempt, or None."""
        self.wrap_up = False
        """Whether the agent has been told to report what it has."""
        self.resumed = False
        """Whether the task ended right after the last call, and was then resumed."""
        self.last_evidence_id: str | None = None
        """What a fact cites to rest on the last step."""
        self._channel = channel
        self._calling = threading.Lock()
        self._take_signals(start)

    def step(
        self,
        name: str,
        body: Callable[[Step], T],
        *,
        input: Any = None,
        max_tokens: int | None = None,
        max_cost_usd: float | None = None,
        lane: str | None = None,
    ) -> T:
        """Runs the body and journals its result, which must be JSON, unless the journal has one.

        A crash inside the body runs it again, so an effect that must not repeat belongs in a tool.
        `input` is what the body works on: a later run that gives another fails, and so never gets
        the result of other work.
        With a worst case or a lane, the step starts only if that fits, and is charged the worst
        case unless the body calls `Step.used`.
        """
        fields: dict[str, Any] = {"name": name, "input": input}
        if max_tokens is not None or max_cost_usd is not None or lane is not None:
            worst = {"tokens": max_tokens or 0, "cost_micros": _micros(max_cost_usd or 0)}
            fields |= {"worst_case": worst, "lane": lane}
        reply = self._call("step", fields, body)
        self.last_evidence_id = reply["evidence_id"]
        return cast(T, reply["value"])

    def record(self, name: str, body: Callable[[Step], T], *, input: Any = None) -> T:
        """Like `step`, but free of charge: for bookkeeping, such as reading the clock."""
        return cast(T, self._call("record", {"name": name, "input": input}, body)["value"])

    def tool(self, name: str, /, **arguments: Any) -> ToolResult:
        """Calls one of the worker's tools, with its approval, lane and guard against repeats."""
        return _tool_result(self._value("tool", name=name, arguments=arguments))

    def spawn(self, children: Iterable[Mapping[str, Any]]) -> list[str]:
        """Starts children, each given as a request without an id, and returns their ids."""
        return cast(list[str], self._value("spawn", children=[dict(child) for child in children]))

    def await_children(self, *, first: bool = False) -> list[dict[str, Any]]:
        """Waits without a slot for all children, or the first, and returns their new reports."""
        return cast(list[dict[str, Any]], self._value("await", any=first))

    def ledger_write(
        self, table: str, rows: Iterable[Mapping[str, Any]], evidence: Iterable[str] = ()
    ) -> ToolResult:
        listed = [dict(row) for row in rows]
        return _tool_result(
            self._value("ledger_write", table=table, rows=listed, evidence=list(evidence))
        )

    def ledger_read(
        self,
        table: str,
        *,
        where: Mapping[str, Any] | None = None,
        incomplete: bool = False,
        after: str = "",
    ) -> ToolResult:
        selection = {"where": dict(where or {}), "incomplete": incomplete, "after": after}
        return _tool_result(self._value("ledger_read", table=table, **selection))

    def progress(self, summary: str, output: Any = None) -> None:
        """Saves what the task has so far. It becomes the report if the agent gives none."""
        self._value("progress", summary=summary, **({} if output is None else {"output": output}))

    def checkpoint(self, state: Any) -> None:
        """Saves the agent's whole state. Later attempts must carry on from `restored`."""
        self._value("checkpoint", state=state)

    def usage(self) -> dict[str, Any]:
        """What the task has spent, as `usage`, and what it may still spend, as `remaining`."""
        return cast(dict[str, Any], self._value("usage"))

    def turns(self) -> list[dict[str, Any]]:
        """The latest earlier turns of the request's conversation, the oldest first."""
        return cast(list[dict[str, Any]], self._value("turns"))

    def ask(self, question: str) -> str:
        """Asks a person, and waits without a slot for the answer."""
        return cast(str, self._value("ask", question=question))

    def sleep(self, seconds: float) -> None:
        """Waits without a slot."""
        self._value("sleep", duration=duration(seconds))

    def messages(self) -> list[str]:
        """Takes the messages that people had sent by the end of the last call."""
        taken, self._channel.unread = self._channel.unread, []
        return taken

    def _value(self, kind: str, **fields: Any) -> Any:
        return self._call(kind, fields)["value"]

    def _call(
        self, kind: str, fields: dict[str, Any], body: Callable[[Step], Any] | None = None
    ) -> dict[str, Any]:
        if not self._calling.acquire(blocking=False):
            raise MusterError("Calls of a context cannot nest, nor run on two threads at once.")
        try:
            self._channel.say(kind, fields)
            reply = self._channel.hear()
            cause = None
            while body is not None and reply["type"] == "run":
                cause = self._run(body, Step(reply["idempotency_key"]))
                reply = self._channel.hear()
        finally:
            self._calling.release()
        self._take_signals(reply)
        if reply["type"] == "error":
            error = BudgetExhausted if reply["budget_exhausted"] else StepError
            raise error(reply["message"], reply["class"]) from cause
        return reply

    def _run(self, body: Callable[[Step], Any], step: Step) -> Exception | None:
        try:
            value = body(step)
            self._channel.say("done", {"value": value, "usage": step._usage})
        except Exception as error:
            if not isinstance(error, StepError):
                traceback.print_exc()
            # The agent sees the journalled failure, so a first run and a resumed one act alike.
            self._channel.say("failed", {**describe(error), "usage": step._usage})
            return error
        return None

    def _take_signals(self, line: dict[str, Any]) -> None:
        self.wrap_up = line["wrap_up"]
        self.resumed = line["resumed"]
        self._channel.unread += line["messages"]


def _tool_result(value: dict[str, Any]) -> ToolResult:
    return ToolResult(
        value["summary"], value["output"], value.get("error"), value.get("evidence_id") or None
    )


def _micros(cost_usd: float) -> int:
    return math.ceil(round(cost_usd * 1_000_000, 3))
