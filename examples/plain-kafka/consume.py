"""Waits for a report with Confluent's client alone: consume.py BROKERS REGISTRY_URL TASK_ID."""

import sys
import uuid
from contextlib import closing

from confluent_kafka import Consumer, KafkaException
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

TOPIC = "muster.reports"


def main(brokers: str, registry_url: str, task_id: str) -> None:
    deserialize = AvroDeserializer(SchemaRegistryClient({"url": registry_url}))
    settings = {
        "bootstrap.servers": brokers,
        "group.id": f"muster.clients.example-{uuid.uuid4()}",
        "auto.offset.reset": "earliest",
        # Without this, a consumer also sees reports of transactions that were aborted.
        "isolation.level": "read_committed",
    }
    with closing(Consumer(settings)) as consumer:
        consumer.subscribe([TOPIC])
        while True:
            message = consumer.poll(1)
            if message is None:
                continue
            if message.error():
                raise KafkaException(message.error())
            report = deserialize(message.value(), SerializationContext(TOPIC, MessageField.VALUE))
            if report["task_id"] == task_id:
                print(report["status"], report["output"])
                return


if __name__ == "__main__":
    main(*sys.argv[1:])
