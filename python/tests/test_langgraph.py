"""The example's adapter, on a journal that is cut off after each of its steps in turn."""

import importlib
import io
import json
import operator
import sys
from pathlib import Path
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import AIMessage
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.types import Command, RetryPolicy, Send
from test_agent import QUIET
from test_agent import START as START_LINE

from muster._channel import Channel

sys.path.insert(0, str(Path(__file__).parents[2] / "examples/langgraph"))
example = importlib.import_module("agent")


class State(TypedDict):
    path: str
    trail: Annotated[list, operator.add]
    messages: Annotated[list, add_messages]


class Worker(Channel):
    """Keeps a journal as a worker does: by place, name and input."""

    def __init__(self, journal, steps=1000):
        super().__init__(io.StringIO(), io.StringIO())
        self.journal, self.steps, self.place = list(journal), steps, 0
        self.reply = START_LINE | {"request": {"input": {"path": "."}}}

    def hear(self):
        return QUIET | self.reply

    def say(self, kind, fields):
        fields = json.loads(json.dumps(fields))
        if kind in ("report", "fail"):
            self.ending = fields
            return
        if kind in ("done", "failed"):
            self.journal.append((self.asked, kind, fields))
        else:
            self.asked = (kind, fields)
            self.steps -= kind == "step"
            if self.steps < 0:
                self.journal.append((self.asked, "refused", {"message": "no step is left"}))
            elif self.place == len(self.journal):
                self.reply = {"type": "run", "idempotency_key": "key"}
                return
        asked, how, recorded = self.journal[self.place]
        assert asked == self.asked
        self.place += 1
        self.reply = recorded | {
            "type": "result" if how == "done" else "error",
            "evidence_id": "t#1",
            "class": "CRASHED",
            "budget_exhausted": how == "refused",
        }


def run(builder, worker):
    example.builder = builder
    example.largest._serve(worker)
    return worker


def note(ran, text):
    ran.append(text)
    return {"trail": [text]}


def fan_out(ran):
    graph = StateGraph(State).add_node("join", lambda s: note(ran, "+".join(s["trail"])))
    for name in ("right", "left", "middle"):
        graph.add_node(name, lambda s, name=name: note(ran, name)).add_edge(START, name)
    return graph.add_edge(["left", "middle", "right"], "join")


def loop_of_sends(ran):
    def route(state):
        done = len(state["trail"])
        return [Send("work", {"n": done + n}) for n in range(3)] if done < 6 else END

    graph = StateGraph(State).add_node("plan", lambda s: None).add_edge(START, "plan")
    graph.add_node("work", lambda s: note(ran, f"item {s['n']}")).add_edge("work", "plan")
    return graph.add_conditional_edges("plan", route)


def commands_and_messages(ran):
    def ask(state):
        update = note(ran, "ask") | {"messages": [AIMessage("hello")]}
        return Command(update=update, goto=["read", Send("inner", {"path": "sent"})])

    inner = StateGraph(State).add_node("deep", lambda s: note(ran, s["path"]))
    graph = StateGraph(State).add_node(ask).add_edge(START, "ask")
    graph.add_node("read", lambda s: note(ran, s["messages"][-1].content))
    return graph.add_node("inner", inner.add_edge(START, "deep").compile())


@pytest.mark.parametrize("make", [fan_out, loop_of_sends, commands_and_messages])
def test_a_crash_anywhere_changes_no_result_and_repeats_no_finished_node(make):
    expected = make([]).compile().invoke({"path": "."})["trail"]
    ran = []
    whole = run(make(ran), Worker([]))
    assert (whole.ending["status"], whole.ending["output"]) == ("SUCCEEDED", expected)

    for cut in range(len(whole.journal) + 1):
        again = []
        resumed = run(make(again), Worker(whole.journal[:cut]))
        left = [asked for asked, _, _ in whole.journal[cut:] if asked[0] == "step"]
        assert resumed.ending == whole.ending
        assert len(again) == sum(fields["name"] != "plan" for _, fields in left)
        assert again == ran[len(ran) - len(again) :]


def test_a_router_that_would_choose_otherwise_is_held_to_the_journal():
    def choosing(choice):
        graph = StateGraph(State).add_conditional_edges(START, lambda s: choice)
        return graph.add_node("work", lambda s: note([], "worked"))

    first = run(choosing("work"), Worker([]))
    assert run(choosing(END), Worker(first.journal)).ending["output"] == ["worked"]


def test_a_spent_budget_ends_a_fan_out_at_the_step_that_was_refused():
    stopped = run(fan_out([]), Worker([], steps=1))
    assert stopped.ending["gaps"] == [{"what": "the rest of the search", "why": "no step is left"}]
    assert [how for _, how, _ in stopped.journal] == ["done", "refused"]


def test_a_node_is_tried_again_as_its_policy_says():
    tries = iter([0, 1])
    policy = RetryPolicy(initial_interval=0, jitter=False)
    graph = StateGraph(State).add_edge(START, "flaky")
    graph.add_node("flaky", lambda s: {"trail": [1 // next(tries)]}, retry_policy=policy)
    assert run(graph, Worker([])).ending["output"] == [1]
