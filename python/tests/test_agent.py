import io
import json
import subprocess
import sys

from muster import BudgetExhausted, Result, Transient, agent
from muster._channel import Channel

QUIET = {"messages": [], "wrap_up": False, "resumed": False}
START = {
    "type": "start",
    "protocol": 1,
    "attempt": 1,
    "request": {"input": {"n": 2}},
    "checkpoint": None,
    "tools": [],
    "delegates": [],
}
RUN = {"type": "run", "idempotency_key": "key"}


def result(value, **more):
    return {"type": "result", "value": value, "evidence_id": "t#1", **more}


def error(message, budget_exhausted=False):
    fields = {"class": "SEMANTIC", "message": message, "budget_exhausted": budget_exhausted}
    return {"type": "error", **fields}


def lines(*replies):
    return "".join(json.dumps(QUIET | line) + "\n" for line in (START, *replies))


def converse(function, *replies):
    said = io.StringIO()
    agent(function)._serve(Channel(io.StringIO(lines(*replies)), said))
    return [json.loads(line) for line in said.getvalue().splitlines()]


def test_a_journalled_step_does_not_run_its_body():
    said = converse(lambda context: context.step("double", lambda step: 1 / 0), result(4))
    assert [line["type"] for line in said] == ["step", "report"]
    assert (said[1]["status"], said[1]["output"]) == ("SUCCEEDED", 4)


def test_a_metered_step_names_its_worst_case_and_then_the_truth():
    def call(step):
        step.used(input_tokens=7, output_tokens=3, cost_usd=0.00007)
        return step.idempotency_key

    said = converse(
        lambda context: context.step("model", call, max_tokens=99, max_cost_usd=0.01),
        RUN,
        result("key"),
    )
    assert said[0]["worst_case"] == {"tokens": 99, "cost_micros": 10_000}
    assert said[1]["value"] == "key"
    assert (said[1]["usage"]["tokens"], said[1]["usage"]["cost_micros"]) == (10, 70)


def test_a_transient_failure_runs_the_body_again_when_the_worker_says_so():
    tries = []

    def flaky(step):
        tries.append(step)
        if len(tries) == 1:
            raise Transient("busy", retry_after_seconds=1.5)
        return "ok"

    said = converse(lambda context: context.step("flaky", flaky), RUN, RUN, result("ok"))
    assert (said[1]["class"], said[1]["retry_after"]) == ("TRANSIENT", "1500ms")
    assert said[2]["value"] == "ok"


def test_a_result_that_is_no_json_fails_its_step():
    said = converse(lambda context: context.step("s", lambda step: {1}), RUN, error("no JSON"))
    assert "not JSON serializable" in said[1]["message"]
    assert (said[2]["type"], said[2]["class"]) == ("fail", "SEMANTIC")
    assert said[2]["message"].splitlines()[0] == "no JSON"


def test_a_crash_shows_where_it_happened_also_from_inside_a_step(capsys):
    def price_of(row):
        return row["price"]

    outside = converse(lambda context: price_of({}))[-1]
    inside = converse(
        lambda context: context.step("s", lambda step: price_of({})),
        RUN,
        error("KeyError: 'price'"),
    )[-1]
    for failure in (outside, inside):
        assert failure["message"].startswith("KeyError: 'price'\nTraceback")
        assert "in price_of" in failure["message"]
        assert "_context.py" not in failure["message"]
    assert "in price_of" in capsys.readouterr().err


def test_a_print_is_out_before_the_worker_can_end_the_program():
    program = (
        "import muster, os; muster.agent(lambda c: print('seen', end='')).serve(); os._exit(0)"
    )
    ran = subprocess.run(
        [sys.executable, "-c", program], input=lines(), capture_output=True, text=True, env={}
    )
    assert ran.stderr == "seen"


def test_steps_cannot_nest():
    def nested(context):
        return context.step("outer", lambda step: context.step("inner", lambda step: 1))

    assert "cannot nest" in converse(nested, RUN, error("nested"))[1]["message"]


def test_a_spent_budget_can_become_a_partial_report_and_is_never_a_success():
    def careful(context):
        try:
            return context.step("s", lambda step: 1)
        except BudgetExhausted as spent:
            return Result(output=[], gaps={"the rest": str(spent)})

    spent = error("no step is left", budget_exhausted=True)
    assert converse(careful, spent)[1]["status"] == "PARTIAL"
    careless = converse(lambda context: context.step("s", lambda step: 1), spent)[1]
    assert (careless["type"], careless["budget_exhausted"]) == ("fail", True)
    assert converse(lambda context: Result(gaps={"all": "no access"}))[0]["status"] == "FAILED"


def test_wrap_up_and_messages_arrive_with_a_reply():
    def listening(context):
        context.progress("half way")
        return [context.wrap_up, context.messages(), context.messages()]

    said = converse(listening, result(None, wrap_up=True, messages=["hurry"]))
    assert said[1]["output"] == [True, ["hurry"], []]


def test_the_worker_is_told_of_messages_that_the_agent_has_not_taken():
    def late(context):
        context.progress("a")
        context.progress("b")
        context.messages()
        context.progress("c")

    said = converse(late, result(None, messages=["x"]), result(None), result(None, messages=["y"]))
    assert [line.get("unread") for line in said] == [None, True, None, True]


def test_printing_does_not_break_the_protocol():
    program = "import muster, os; muster.agent(lambda c: [print('a'), os.system('echo b')]).serve()"
    ran = subprocess.run(
        [sys.executable, "-c", program], input=lines(), capture_output=True, text=True, check=True
    )
    assert json.loads(ran.stdout)["type"] == "report"
    assert sorted(ran.stderr.split()) == ["a", "b"]
