"""Needs a running stack, which the Java system tests start and name in the environment."""

import json
import os
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest
from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from muster import Rejected
from muster._plain import Contract
from muster.client import Client

BROKERS = os.environ["STACK_BROKERS"]
REGISTRY = os.environ["STACK_REGISTRY"]
FOLDER = Path(os.environ["STACK_FOLDER"])
CHECKOUT = Path(__file__).parents[2]
PATIENCE = 180
LATEST = {"auto.register.schemas": False, "use.latest.version": True}


def python(*words):
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=PATIENCE)


@pytest.fixture(scope="module")
def client():
    return Client(BROKERS, REGISTRY)


@pytest.mark.parametrize("settings", [{}, LATEST], ids=["defaults", "latest"])
def test_a_request_gives_a_report_and_ledger_changes(settings, request):
    client = Client(BROKERS, REGISTRY, serializer=settings)
    name = request.node.callspec.id
    table = {"name": "words", "key": ["word"], "columns": [{"name": "word"}, {"name": "length"}]}
    task = {"task_id": name, "agent": "parent", "goal": "add", "input": ["一二", "three"]}

    report = client.run(task | {"tables": [table]}, PATIENCE)

    assert (report["status"], report["output"], report["usage"]["tokens"]) == ("SUCCEEDED", 7, 7)
    changes = client.ledger_changes(timeout=PATIENCE)
    written = (c["after"] for c in changes if c["ledger"] == name and c["kind"] == "WRITTEN")
    assert {row["word"]: row["length"] for row in islice(written, 2)} == {"一二": 2, "three": 5}


def test_a_repeat_gives_the_same_report_and_other_content_is_rejected(client):
    task = {"task_id": "twice", "agent": "kernel", "goal": "name it"}
    assert client.run(task, PATIENCE) == client.run(task, PATIENCE)
    with pytest.raises(Rejected, match="other content"):
        client.run(task | {"goal": "something else"}, PATIENCE)


def test_a_batch_needs_no_goal(client):
    batch = {"rows": ["a", "b"], "key": ["name"], "each": {"agent": "kernel", "goal": "name it"}}
    report = client.run({"agent": "muster.batch", "input": batch}, PATIENCE)
    assert (report["status"], report["output"]["done"]) == ("SUCCEEDED", 2)


def test_a_killed_agent_resumes_without_repeating_a_step_or_an_effect(client):
    report = client.run({"agent": "mortal", "goal": "survive"}, PATIENCE)
    assert (report["status"], report["output"]) == ("SUCCEEDED", ["first", "second"])
    assert report["attempt"] == 2
    assert (FOLDER / "ran.txt").read_text().split() == ["first", "paid", "second"]


def test_the_plain_scripts_need_nothing_of_ours():
    python(CHECKOUT / "examples/plain-kafka/publish.py", BROKERS, REGISTRY, "plain")
    printed = python(CHECKOUT / "examples/plain-kafka/consume.py", BROKERS, REGISTRY, "plain")
    assert printed.stdout.startswith("SUCCEEDED")
    assert os.uname().sysname in printed.stdout


def test_a_graph_stops_at_its_budget_and_goes_on_when_that_is_raised(client):
    deep = FOLDER / "tree/a/b/c"
    deep.mkdir(parents=True)
    (deep / "large").write_text("x" * 1000)
    task = {"task_id": "graph", "agent": "largest", "goal": "find it", "budget": {"steps": 2}}

    report = client.run(task | {"input": {"path": str(FOLDER / "tree")}}, PATIENCE)
    assert (report["status"], len(report["output"]), report["usage"]["steps"]) == ("PARTIAL", 2, 2)

    resume = ["resume", "graph", "--budget", "steps=4", "--server", os.environ["STACK_SERVER"]]
    subprocess.run([CHECKOUT / "muster", *resume], check=True, timeout=PATIENCE)
    reports = client.reports(timeout=PATIENCE)
    report = next(r for r in reports if r["task_id"] == "graph" and r["generation"] == 2)
    assert (report["status"], report["usage"]["steps"]) == ("SUCCEEDED", 4)
    assert report["output"][-1] == {"path": str(deep / "large"), "bytes": 1000}


@pytest.mark.parametrize("age", ["older", "newer"])
def test_a_request_in_another_compatible_schema_runs(client, age):
    schema = json.loads(Contract("TaskRequest").schema_text)
    if age == "older":
        schema["fields"] = [field for field in schema["fields"] if "default" not in field]
    else:
        schema["fields"].append({"name": "colour", "type": "string", "default": "red"})
    serialize = AvroSerializer(SchemaRegistryClient({"url": REGISTRY}), json.dumps(schema))
    context = SerializationContext("muster.requests", MessageField.VALUE)
    producer = Producer({"bootstrap.servers": BROKERS})
    task = {"task_id": age, "agent": "kernel", "goal": "name it"}
    producer.produce("muster.requests", serialize(task, context))
    assert producer.flush(PATIENCE) == 0

    report = next(r for r in client.reports(timeout=PATIENCE) if r["task_id"] == age)
    assert report["status"] == "SUCCEEDED"
