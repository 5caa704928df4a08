"""Writes and reads batches with fastavro, protobuf and confluent-kafka, in their own environment.

Takes one JSON request a line and answers each with a line. Bytes travel as hex.
"""

import datetime
import decimal
import io
import json
import struct
import subprocess
import sys
import uuid
from pathlib import Path

import fastavro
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
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory, proto

CONTEXT = SerializationContext("orders", MessageField.VALUE)
TAGGED = {
    "$decimal": decimal.Decimal,
    "$date": datetime.date.fromisoformat,
    "$time": datetime.datetime.fromisoformat,
    "$uuid": uuid.UUID,
    "$bytes": bytes.fromhex,
}


def untag(value):
    tag = next(iter(value), None)
    return TAGGED[tag](value[tag]) if tag in TAGGED else value


def framed(messages):
    return b"".join(struct.pack(">I", len(message)) + message for message in messages).hex()


def unframed(batch):
    stream = io.BytesIO(bytes.fromhex(batch))
    while length := stream.read(4):
        yield stream.read(struct.unpack(">I", length)[0])


def message_class(path, name):
    path = Path(path)
    compiled = path.with_suffix(".desc")
    options = ["--include_imports", f"-I{path.parent}", f"-o{compiled}"]
    subprocess.run(["protoc", *options, path], check=True)
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes()).file:
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def as_dict(message):
    return json_format.MessageToDict(message, preserving_proto_field_name=True)


def write_container(schema, records, codec="null"):
    out = io.BytesIO()
    fastavro.writer(out, schema, records, codec=codec, sync_interval=500, metadata={"made.by": "shop"})
    return out.getvalue().hex()


def read_container(batch, reader_schema=None):
    reader = fastavro.reader(io.BytesIO(bytes.fromhex(batch)), reader_schema)
    return {"records": list(reader), "metadata": reader.metadata}


def write_delimited(path, name, records):
    kind, out = message_class(path, name), io.BytesIO()
    for record in records:
        proto.serialize_length_prefixed(json_format.ParseDict(record, kind()), out)
    return out.getvalue().hex()


def read_delimited(path, name, batch):
    kind, stream = message_class(path, name), io.BytesIO(bytes.fromhex(batch))
    return [as_dict(message) for message in iter(lambda: proto.parse_length_prefixed(kind, stream), None)]


def write_confluent(url, language, schema, records, references=()):
    client = SchemaRegistryClient({"url": url})
    if language == "PROTOBUF":
        kind = message_class(*schema)
        serialize = ProtobufSerializer(kind, client)
        records = [json_format.ParseDict(record, kind()) for record in records]
    else:
        declared = Schema(json.dumps(schema), language, [SchemaReference(**one) for one in references])
        serialize = (
            AvroSerializer(client, declared) if language == "AVRO" else JSONSerializer(declared, client)
        )
    return framed(serialize(record, CONTEXT) for record in records)


def read_confluent(url, language, schema, batch):
    client = SchemaRegistryClient({"url": url})
    if language == "PROTOBUF":
        deserialize = ProtobufDeserializer(message_class(*schema))
        return [as_dict(deserialize(message, CONTEXT)) for message in unframed(batch)]
    if language == "AVRO":
        deserialize = AvroDeserializer(client, json.dumps(schema))
    else:
        deserialize = JSONDeserializer(json.dumps(schema), schema_registry_client=client)
    return [deserialize(message, CONTEXT) for message in unframed(batch)]


def write_with_headers(url, topic, schema, records):
    """Gives each message's value, and the header that has its schema's id."""
    options = {"schema.id.serializer": header_schema_id_serializer}
    serialize = AvroSerializer(SchemaRegistryClient({"url": url}), json.dumps(schema), conf=options)
    messages = []
    for record in records:
        context = SerializationContext(topic, MessageField.VALUE, [])
        value = serialize(record, context)
        messages.append([value.hex(), {name: text.hex() for name, text in context.headers}])
    return messages


def read_with_headers(url, topic, messages):
    deserialize = AvroDeserializer(SchemaRegistryClient({"url": url}))
    return [
        deserialize(
            bytes.fromhex(value),
            SerializationContext(
                topic, MessageField.VALUE, [(name, bytes.fromhex(text)) for name, text in headers.items()]
            ),
        )
        for value, headers in messages
    ]


if __name__ == "__main__":
    for line in sys.stdin:
        name, arguments = json.loads(line, object_hook=untag)
        print(json.dumps(globals()[name](*arguments), default=str), flush=True)
