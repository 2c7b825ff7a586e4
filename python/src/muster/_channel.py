"""Lines of JSON to and from the worker."""

import io
import json
import os
import sys
from typing import Any, TextIO


class Channel:
    def __init__(self, incoming: TextIO, outgoing: TextIO) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self.unread: list[str] = []
        """The messages that have come, and that the agent has not taken."""

    @classmethod
    def take_standard_streams(cls) -> "Channel":
        """Keeps stdin and stdout for the protocol, safe from `print` and from child processes."""
        channel = cls(open(os.dup(0), encoding="utf-8"), open(os.dup(1), "w", encoding="utf-8"))  # noqa: SIM115
        os.dup2(2, 1)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(line_buffering=True)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        return channel

    def say(self, kind: str, fields: dict[str, Any]) -> None:
        """Raises TypeError or ValueError, and sends nothing, if a value is no JSON."""
        # The worker may end the program after any line, and what waits in a buffer would be lost.
        sys.stdout.flush()
        sys.stderr.flush()
        if self.unread:
            fields = {**fields, "unread": True}
        self._outgoing.write(json.dumps({"type": kind, **fields}, allow_nan=False) + "\n")
        self._outgoing.flush()

    def hear(self) -> dict[str, Any]:
        line = self._incoming.readline()
        if not line:
            # The task was parked or stopped. SystemExit passes an agent's `except Exception`.
            sys.exit("The worker has hung up. An agent runs under a worker, with protocol: jsonl.")
        message: dict[str, Any] = json.loads(line)
        return message
