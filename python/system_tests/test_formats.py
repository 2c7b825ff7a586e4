"""Confluent's own serializers write the triggers' topics, and its deserializers read the sinks."""

import json
import os
import time
from datetime import UTC, date, datetime
from decimal import Decimal
from urllib.request import urlopen

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.timestamp_pb2 import Timestamp
from google.type.date_pb2 import Date

BROKERS = os.environ["STACK_BROKERS"]
REGISTRY = SchemaRegistryClient({"url": os.environ["STACK_REGISTRY"]})
PATIENCE = 180
BIG = 2**53 + 1
PLACES = pytest.mark.parametrize(
    "settings",
    [{}, {"schema.id.serializer": header_schema_id_serializer}],
    ids=["prefix", "header"],
)

CUSTOMER_PROTO = """
name: "shop/customer.proto" package: "shop" syntax: "proto3"
message_type { name: "Customer" field { name: "full_name" number: 1 type: TYPE_STRING } }
"""
TICKET_PROTO = """
name: "shop/ticket.proto" package: "shop" syntax: "proto3"
dependency: ["shop/customer.proto", "google/protobuf/timestamp.proto", "google/type/date.proto"]
message_type {
  name: "Ticket"
  field { name: "ticket_id" number: 1 type: TYPE_INT64 }
  field { name: "customer" number: 2 type: TYPE_MESSAGE type_name: ".shop.Customer" }
  field { name: "opened" number: 3 type: TYPE_MESSAGE type_name: ".google.protobuf.Timestamp" }
  field { name: "due" number: 4 type: TYPE_MESSAGE type_name: ".google.type.Date" }
  field { name: "urgent" number: 5 type: TYPE_BOOL }
  nested_type { name: "Unused" }
  nested_type { name: "Key" field { name: "id" number: 1 type: TYPE_STRING } }
}
"""


@pytest.fixture(scope="module")
def messages():
    pool = descriptor_pool.Default()
    for text in (CUSTOMER_PROTO, TICKET_PROTO):
        file = text_format.Parse(text, descriptor_pb2.FileDescriptorProto())
        pool.AddSerializedFile(file.SerializeToString())
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def exchange(trigger, key, value, headers):
    """Writes a record, and returns its result's record and its task's request."""
    consumer = Consumer({"bootstrap.servers": BROKERS, "group.id": "formats"})
    sink = TopicPartition(f"out.{trigger}", 0)
    consumer.assign([TopicPartition(sink.topic, 0, consumer.get_watermark_offsets(sink)[1])])
    producer = Producer({"bootstrap.servers": BROKERS})
    producer.produce(f"in.{trigger}", value, key, headers=headers)
    assert producer.flush(PATIENCE) == 0
    deadline = time.monotonic() + PATIENCE
    while (result := consumer.poll(1)) is None:
        assert time.monotonic() < deadline, f"{trigger} wrote no result"
    consumer.close()
    task = dict(result.headers())["muster-task-id"].decode()
    with urlopen(f"{os.environ['STACK_SERVER']}/api/v1/tasks/{task}") as reply:
        return result, json.load(reply, parse_float=Decimal)["request"]


def through(trigger, serializers, deserializers, key, value):
    """Checks that the sink gives the key and the value back, and returns the task's request."""
    headers = []
    write_key, write_value = serializers
    source, sink = f"in.{trigger}", f"out.{trigger}"
    # This registers the sink's schema, in which the trigger writes.
    write_value()(value, SerializationContext(sink, MessageField.VALUE, []))
    result, request = exchange(
        trigger,
        write_key()(key, SerializationContext(source, MessageField.KEY, headers)),
        write_value()(value, SerializationContext(source, MessageField.VALUE, headers)),
        headers,
    )
    read_key, read_value = deserializers
    for read, data, field, expected in (
        (read_key, result.key(), MessageField.KEY, key),
        (read_value, result.value(), MessageField.VALUE, value),
    ):
        assert read(data, SerializationContext(sink, field, result.headers())) == expected
    assert request["key"] == "acme-ltd"
    return request


@PLACES
def test_avro(settings):
    def record(name, /, **fields):
        listed = [{"name": field, "type": kind} for field, kind in fields.items()]
        return json.dumps({"type": "record", "name": name, "fields": listed})

    REGISTRY.register_schema("customer", Schema(record("Customer", name="string"), "AVRO"))
    ticket = record(
        "Ticket",
        id="long",
        customer="Customer",
        note=["null", "string"],
        opened={"type": "long", "logicalType": "timestamp-micros"},
        due=["null", {"type": "int", "logicalType": "date"}],
        amount={"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
    )
    schema = Schema(ticket, "AVRO", [SchemaReference("Customer", "customer", 1)])
    value = {"id": BIG, "customer": {"name": "Zoë"}, "note": "hi", "amount": Decimal("12.34")}
    times = {"opened": datetime(2026, 1, 31, 9, 0, 0, 5, UTC), "due": date(2026, 2, 1)}

    request = through(
        "avro",
        (
            lambda: AvroSerializer(REGISTRY, record("Key", id="string"), conf=settings),
            lambda: AvroSerializer(REGISTRY, schema, conf=settings),
        ),
        (AvroDeserializer(REGISTRY), AvroDeserializer(REGISTRY)),
        {"id": "acme-ltd"},
        value | times,
    )

    shown = {"opened": "2026-01-31T09:00:00.000005Z", "due": "2026-02-01"}
    assert request["input"] == value | shown


@PLACES
def test_json_schema(settings):
    named = json.dumps({"title": "Named", "type": "object", "required": ["id"]})
    REGISTRY.register_schema("named", Schema(named, "JSON"))
    ticket = json.dumps({"title": "Ticket", "properties": {"customer": {"$ref": "named.json"}}})
    schema = Schema(ticket, "JSON", [SchemaReference("named.json", "named", 1)])
    value = {"number": BIG, "customer": {"id": "Zoë"}}

    request = through(
        "json",
        (
            lambda: JSONSerializer(named, REGISTRY, conf=settings),
            lambda: JSONSerializer(schema, REGISTRY, conf=settings),
        ),
        [JSONDeserializer(None, schema_registry_client=REGISTRY)] * 2,
        {"id": "acme-ltd"},
        value,
    )

    assert request["input"] == value


@PLACES
def test_protobuf(settings, messages):
    ticket, key = messages("shop.Ticket"), messages("shop.Ticket.Key")
    value = ticket(
        ticket_id=BIG,
        customer={"full_name": "Zoë"},
        opened=Timestamp(seconds=86_400),
        due=Date(year=2026, month=2, day=1),
    )

    request = through(
        "protobuf",
        (
            lambda: ProtobufSerializer(key, REGISTRY, settings),
            lambda: ProtobufSerializer(ticket, REGISTRY, settings),
        ),
        (ProtobufDeserializer(key, {}, REGISTRY), ProtobufDeserializer(ticket, {}, REGISTRY)),
        key(id="acme-ltd"),
        value,
    )

    assert request["input"] == {
        "ticket_id": BIG,
        "customer": {"full_name": "Zoë"},
        "opened": "1970-01-02T00:00:00Z",
        "due": {"year": 2026, "month": 2, "day": 1},
        "urgent": False,
    }


@pytest.mark.parametrize("mode", ["binary", "structured"])
def test_a_cloud_event_gives_a_report_in_avro(mode):
    event = {"specversion": "1.0", "id": mode, "source": "/shop", "type": "ticket.opened"}
    if mode == "binary":
        value, headers = {"n": 1}, {f"ce_{name}": text for name, text in event.items()}
    else:
        value = event | {"data": {"n": 1}}
        headers = {"content-type": "application/cloudevents+json; charset=UTF-8"}

    result, request = exchange("events", None, json.dumps(value), headers)

    assert (request["key"], request["input"]) == (f"/shop/{mode}", {"n": 1})
    context = SerializationContext("out.events", MessageField.VALUE)
    report = AvroDeserializer(REGISTRY)(result.value(), context)
    assert (report["status"], report["source"]["topic"]) == ("SUCCEEDED", "in.events")
