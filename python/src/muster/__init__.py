"""Write Muster agents in Python. `muster.client` publishes tasks and consumes their reports."""

from muster._agent import Agent, Result, agent
from muster._context import Context, Step, ToolResult
from muster._errors import BudgetExhausted, MusterError, Rejected, StepError, Transient

__all__ = [
    "Agent",
    "BudgetExhausted",
    "Context",
    "MusterError",
    "Rejected",
    "Result",
    "Step",
    "StepError",
    "ToolResult",
    "Transient",
    "agent",
]
