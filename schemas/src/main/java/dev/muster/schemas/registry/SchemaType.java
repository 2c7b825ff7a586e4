package dev.muster.schemas.registry;

/** The kinds of schema that a registry holds, under Confluent's names. */
public enum SchemaType {
  AVRO,
  JSON,
  PROTOBUF
}
