"""Writes and reads Parquet and Arrow with pyarrow, DuckDB and Polars, in their own environment.

Takes one JSON request a line and answers each with a line.
"""

import base64
import datetime as dt
import json
import sys
import uuid
from decimal import Decimal

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as encryption

MOMENT = dt.datetime(2026, 1, 5, 7, 30, 1, 250000)
# A type, a value, and another value. Each column also gets a null.
TYPES = {
    "flag": (pa.bool_(), True, False),
    "tiny": (pa.int8(), -128, 127),
    "huge": (pa.uint64(), 2**64 - 1, 0),
    "single": (pa.float32(), 0.1, float("inf")),
    "double": (pa.float64(), 0.1 + 0.2, -0.0),
    "price": (pa.decimal128(10, 2), Decimal("47.50"), Decimal("-0.01")),
    "wide": (pa.decimal128(38, 0), Decimal(10**38 - 1), Decimal(0)),
    "text": (pa.large_string(), 'Zürich "x"\n', ""),
    "bytes": (pa.binary(), b"\x00\xff", b""),
    "uuid": (pa.uuid(), uuid.UUID(int=7).bytes, uuid.UUID(int=2**127).bytes),
    "day": (pa.date32(), dt.date(9999, 12, 31), dt.date(1969, 12, 31)),
    "clock": (pa.time64("us"), dt.time(7, 30, 1, 5), dt.time(0)),
    "local": (pa.timestamp("ms"), MOMENT, dt.datetime(1969, 12, 31, 23, 59, 59, 999000)),
    "zoned": (pa.timestamp("us", "Europe/Oslo"), MOMENT.replace(tzinfo=dt.UTC), 0),
    "fine": (pa.timestamp("ns"), 1767598201123456789, -1),
    "took": (pa.duration("ms"), 1500, -1),
    "kind": (pa.dictionary(pa.int32(), pa.string()), "web", "app"),
    "items": (
        pa.list_(pa.struct({"sku": pa.string(), "n": pa.int32()})),
        [{"sku": "a", "n": None}, None],
        [],
    ),
    "pair": (pa.list_(pa.int16(), 2), [1, 2], [3, None]),
    "labels": (pa.map_(pa.int32(), pa.string()), [(7, "x"), (8, None)], []),
    "place": (pa.struct({"kind": pa.dictionary(pa.int32(), pa.string())}), {"kind": "shop"}, {"kind": None}),
}


def save(table, path, **options):
    if path.endswith(".parquet"):
        pq.write_table(table, path, **options)
    else:
        with (pa.ipc.new_stream if path.endswith("s") else pa.ipc.new_file)(path, table.schema) as out:
            out.write_table(table)


def load(path):
    if path.endswith(".parquet"):
        return pq.read_table(path)
    return (pa.ipc.open_stream if path.endswith("s") else pa.ipc.open_file)(path).read_all()


def write(path, rows, options=None):
    save(pa.Table.from_pylist(rows), path, **options or {})


def write_every_type(path, first, heading):
    columns = {heading: [f"shelf {n % 4}" for n in range(60)], "id": range(first, first + 60)}
    for name, (kind, one, other) in TYPES.items():
        columns[name] = pa.array([one, other, [5, 6] if name == "pair" else None] * 20, kind)
    save(pa.table(columns), path)


def write_encrypted(path, plaintext_footer):
    class Keys(encryption.KmsClient):
        def wrap_key(self, key, master):
            return base64.b64encode(key)

    settings = encryption.EncryptionConfiguration(
        footer_key="k", column_keys={"k": ["id"]}, plaintext_footer=plaintext_footer
    )
    factory = encryption.CryptoFactory(lambda config: Keys())
    properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), settings)
    pq.write_table(pa.table({"id": [1, 2]}), path, encryption_properties=properties)


def write_repeated(path, size, rows):
    """One long text, again and again."""
    column = pa.DictionaryArray.from_arrays(pa.array([0] * rows, pa.int32()), ["x" * size])
    pq.write_table(pa.table({"text": column}), path, compression="zstd", dictionary_pagesize_limit=2**30)


def write_bad_index(path):
    """The last four rows get the fourth value of a dictionary of three."""
    save(pa.table({"kind": pa.array([*"abc"] * 8).dictionary_encode()}), path, compression="none")
    column = pq.read_metadata(path).row_group(0).column(0)
    with open(path, "r+b") as file:
        file.seek(column.dictionary_page_offset + column.total_compressed_size - 1)
        file.write(b"\xff")


def first_page(path, group):
    return pq.read_metadata(path).row_group(group).column(0).data_page_offset


def sql(query):
    return duckdb.execute(query).fetchall()


def sql_in(path, query):
    with duckdb.connect(path) as database:
        return database.execute(query).fetchall()


def each_sql_in(path, queries):
    with duckdb.connect(path) as database:
        return [database.execute(query).fetchall() for query in queries]


def as_read(path):
    """The types and the rows that each reader sees."""
    table = load(path)
    seen = {"pyarrow": [str(table.schema.remove_metadata()), as_text(table)]}
    if path.endswith(".parquet"):
        seen["duckdb"] = [sql(f"describe from '{path}'"), sql(f"select columns(*)::text from '{path}'")]
        frame = polars.read_parquet(path)
        seen["polars"] = [str(frame.schema), as_text(frame.to_arrow())]
    return seen


def as_text(table):
    """Python's own times end at microseconds."""
    for place, field in enumerate(table.schema):
        if pa.types.is_timestamp(field.type):
            table = table.set_column(place, field.name, table[place].cast(pa.int64()))
    return [repr(row) for row in table.to_pylist()]


def read(path):
    table = load(path)
    return {"types": {field.name: str(field.type) for field in table.schema}, "rows": table.to_pylist()}


if __name__ == "__main__":
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps(globals()[name](*arguments), default=str), flush=True)
