import io
import json
from datetime import datetime
from pathlib import Path

import fastavro
import pytest

from muster._plain import Contract

# The Java tests of the schemas module check the same file.
VECTORS = json.loads(
    (Path(__file__).parents[2] / "schemas/src/test/resources/wire-vectors.json").read_text("utf-8")
)
REQUEST = {"task_id": "t", "agent": "a", "goal": "g"}


def of_type(*names):
    return pytest.mark.parametrize("vector", [v for v in VECTORS if v["type"] in names])


@of_type("TaskRequest")
def test_a_request_has_the_same_bytes_as_in_java(vector):
    contract = Contract("TaskRequest")
    written = io.BytesIO()
    schema = json.loads(contract.schema_text)
    fastavro.schemaless_writer(written, schema, contract.to_wire(vector["plain"]))
    assert written.getvalue().hex() == vector["avro"]


@of_type("Report", "LedgerChange")
def test_what_java_writes_reads_as_the_same_values(vector):
    contract = Contract(vector["type"])
    schema = json.loads(contract.schema_text)
    record = fastavro.schemaless_reader(io.BytesIO(bytes.fromhex(vector["avro"])), schema)
    read = contract.from_wire(record)
    for name, value in vector["plain"].items():
        is_time = isinstance(read[name], datetime)
        assert read[name] == (datetime.fromisoformat(value) if is_time else value)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"budget": {"token": 5}}, "unknown key budget.token; did you mean tokens"),
        ({"goal": None}, "goal is missing"),
        ({"deadline": 60}, "deadline must be of type str, not int"),
        ({"tools": "search"}, "tools must be of type list"),
        ({"on_fail": "ignore"}, "on_fail must be one of retry, skip, escalate, fail_fast"),
        ({"tables": [{"name": "t", "columns": [{"nam": "c"}]}]}, r"tables\[0\].columns\[0\].nam"),
    ],
)
def test_a_bad_request_is_an_error_that_names_the_key(fields, message):
    with pytest.raises(ValueError, match=message):
        Contract("TaskRequest").to_wire(REQUEST | fields)
