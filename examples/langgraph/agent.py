"""Runs the graph as a Muster agent: each run of a node is a journalled step, drawn from the budget.

After a crash the graph runs again from its start. Nodes and routers then give what the journal
holds, so it takes the same way through fan-outs, loops, `Send` and `Command`.
"""

import base64
import copy
import dataclasses
import json
from collections.abc import Callable
from typing import Any

from graph import builder
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.graph import StateGraph

from muster import BudgetExhausted, Context, Result, StepError, agent

SERIALIZER = JsonPlusSerializer()


class TimeIsUp(StepError):
    """The task was told to wrap up."""


def pack(value: Any) -> dict[str, Any]:
    """JSON stays readable in the trace. Messages, `Send` and the like take LangGraph's own form."""
    try:
        if json.loads(json.dumps(value, allow_nan=False)) == value:
            return {"json": value}
    except (TypeError, ValueError):
        pass
    form, data = SERIALIZER.dumps_typed(value)
    return {"form": form, "data": base64.b64encode(data).decode()}


def unpack(packed: dict[str, Any]) -> Any:
    if "json" in packed:
        return packed["json"]
    return SERIALIZER.loads_typed((packed["form"], base64.b64decode(packed["data"])))


def journalled(graph: StateGraph[Any], context: Context) -> StateGraph[Any]:
    """A copy of the graph whose nodes are steps, and whose routers are free records."""
    failures: dict[str, StepError] = {}

    def wrap(call: Callable[..., Any], name: str, inner: Runnable[Any, Any]) -> Any:
        def run(state: Any, config: RunnableConfig) -> Any:
            where = config["metadata"]
            place = {"round": where["langgraph_step"], "path": where["langgraph_path"]}
            # A node may try again, but its siblings must not leave steps behind its failure.
            failures.pop(str(place), None)
            for failure in failures.values():
                raise failure
            try:
                if context.wrap_up and call == context.step:
                    raise TimeIsUp("time is up")
                return unpack(call(name, lambda _: pack(inner.invoke(state, config)), input=place))
            except StepError as failure:
                failures[str(place)] = failure
                raise

        return RunnableLambda(run)

    wrapped = copy.copy(graph)
    wrapped.nodes = {
        name: dataclasses.replace(node, runnable=wrap(context.step, name, node.runnable))  # type: ignore[arg-type]
        for name, node in graph.nodes.items()
    }
    wrapped.branches = copy.copy(graph.branches)
    for source, routers in graph.branches.items():
        wrapped.branches[source] = {
            name: router._replace(path=wrap(context.record, name, router.path))
            for name, router in routers.items()
        }
    return wrapped


@agent
def largest(context: Context) -> Result:
    graph = journalled(builder, context).compile()
    found = {"path": context.input["path"]}
    gaps = {}
    try:
        # A journal has one order, so nodes take turns.
        for state in graph.stream(found, {"max_concurrency": 1}, stream_mode="values"):
            found = state
    except (BudgetExhausted, TimeIsUp) as reason:
        gaps["the rest of the search"] = str(reason)
    return Result(f"The most space is in {found['path']}.", found.get("trail", []), gaps=gaps)


if __name__ == "__main__":
    largest.serve()
