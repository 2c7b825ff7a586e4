"""Turns a function into a program that a worker can run."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from muster._channel import Channel
from muster._context import Context
from muster._errors import MusterError, crash_site, describe

_PROTOCOL = 1


@dataclass(frozen=True)
class Result:
    """What an agent reports. With gaps it is `PARTIAL`, or `FAILED` if it has nothing usable."""

    summary: str = ""
    output: Any = None
    facts: Sequence[Mapping[str, Any]] = ()
    """Each has a `claim`, and `evidence`: a list of evidence ids."""
    gaps: Mapping[str, str] = field(default_factory=dict)
    """What is missing, and why."""

    def _as_report(self) -> dict[str, Any]:
        usable = self.output is not None or bool(self.facts)
        return {
            "status": "SUCCEEDED" if not self.gaps else "PARTIAL" if usable else "FAILED",
            "summary": self.summary,
            "facts": [dict(fact) for fact in self.facts],
            "gaps": [{"what": what, "why": why} for what, why in self.gaps.items()],
            **({} if self.output is None else {"output": self.output}),
        }


class Agent:
    """A function that returns a `Result`, or just its output."""

    def __init__(self, function: Callable[[Context], Any]) -> None:
        self._function = function

    def serve(self) -> None:
        """Runs one attempt for the worker that started this program. `print` goes to stderr."""
        self._serve(Channel.take_standard_streams())

    def _serve(self, channel: Channel) -> None:
        start = channel.hear()
        try:
            if start.get("protocol") != _PROTOCOL:
                raise MusterError(f"This package speaks protocol {_PROTOCOL}; the worker does not.")
            value = self._function(Context(channel, start))
            result = value if isinstance(value, Result) else Result(output=value)
            channel.say("report", result._as_report())
        except Exception as error:
            traceback.print_exc()
            failure = describe(error)
            failure["message"] += crash_site(error)
            channel.say("fail", failure)


def agent(function: Callable[[Context], Any]) -> Agent:
    """Makes an agent of a function. Call its `serve()` as the program's main."""
    return Agent(function)
