"""Publishes a request with Confluent's client alone: publish.py BROKERS REGISTRY_URL TASK_ID."""

import sys

from confluent_kafka import KafkaError, Message, Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

TOPIC = "muster.requests"


def check(error: KafkaError | None, message: Message) -> None:
    if error is not None:
        sys.exit(f"Kafka did not take the request: {error}")


def main(brokers: str, registry_url: str, task_id: str) -> None:
    registry = SchemaRegistryClient({"url": registry_url})
    serialize = AvroSerializer(
        registry, conf={"auto.register.schemas": False, "use.latest.version": True}
    )
    request = {"task_id": task_id, "agent": "kernel", "goal": "Which system is this?"}
    value = serialize(request, SerializationContext(TOPIC, MessageField.VALUE))
    producer = Producer({"bootstrap.servers": brokers})
    producer.produce(TOPIC, value, task_id, on_delivery=check)
    if producer.flush(30):
        sys.exit("Kafka did not answer in 30 seconds.")


if __name__ == "__main__":
    main(*sys.argv[1:])
