"""Runs the graph as a Muster agent: each node is a journalled step, drawn from the budget."""

from typing import Any

from graph import builder
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver

from muster import BudgetExhausted, Context, Result, Step, agent


@agent
def largest(context: Context) -> Result:
    graph = builder.compile(checkpointer=InMemorySaver())
    thread: RunnableConfig = {"configurable": {"thread_id": context.request["task_id"]}}
    graph.update_state(thread, {"path": context.input["path"]}, as_node="__start__")
    gaps = {}
    while pending := graph.get_state(thread).next:
        if context.wrap_up:
            gaps["the rest of the search"] = "time is up"
            break
        before = graph.get_state(thread).config

        def run_node(step: Step) -> dict[str, Any]:
            updates = graph.stream(None, thread, stream_mode="updates", interrupt_after="*")
            return {node: values for update in updates for node, values in update.items()}

        try:
            updates = context.step(pending[0], run_node)
        except BudgetExhausted as spent:
            gaps["the rest of the search"] = str(spent)
            break
        # On a resumed task the node did not run, so the graph is told what the journal holds.
        if graph.get_state(thread).config == before:
            graph.update_state(thread, updates[pending[0]], as_node=pending[0])
    found = graph.get_state(thread).values
    return Result(f"The most space is in {found['path']}.", found.get("trail", []), gaps=gaps)


if __name__ == "__main__":
    largest.serve()
