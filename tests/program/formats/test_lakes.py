"""Delta and Iceberg tables that their own libraries wrote."""

import json
import struct
import uuid
import zlib

import pytest
from shop import orders, repair

PEER = ("lake_peers.py", "columnar")
KINDS = pytest.mark.parametrize("kind", ["delta", "iceberg"])


def configure(weir, source=""):
    product = "{inputs: {orders: [category]}, sink: {directory: out/p, format: jsonl}}"
    weir.write("weir.yaml", f"{{feeds: {{orders: {{{source}}}}}, products: {{p: {product}}}}}")
    return weir.folder / "my orders"


def batches(weir):
    files = sorted((weir.folder / "out/p/orders").glob("*"))
    rows = [[json.loads(line) for line in path.read_text().splitlines()] for path in files]
    return [sorted(batch, key=lambda row: row["id"]) for batch in rows]


@KINDS
def test_each_commit_gives_its_new_and_changed_rows_once(weir, peer, kind):
    table = configure(weir)
    for day in (1, 2, 3):
        peer("append", kind, table, orders(day), {"partition_by": ["category"]})
    changed = orders(2)[4] | {"amount": 7}
    peer("set_amount", kind, table, changed)
    peer("delete", kind, table, "id = 1003")
    if kind == "delta":
        peer("compact", table, False)
    peer("overwrite", kind, table, orders(3) + orders(4))
    weir.run("ingest", "orders", table)
    assert batches(weir) == [orders(1), orders(2), orders(3), [changed], orders(3) + orders(4)]
    assert weir.json("ingest", "orders", table)["batches"] == 0


@KINDS
def test_a_source_follows_a_table_through_a_rename(weir, peer, kind):
    table = configure(weir, f"source: {{{kind}: my orders, every: 1ms}}")
    for day in (1, 2):
        peer("append", kind, table, orders(day))
    weir.run("check")
    if kind == "iceberg":
        peer("rename", table, "category", "category_code")
    peer("append", kind, table, orders(3, renamed=True), {"schema_mode": "merge"})
    found = weir.json("check")["findings"]
    assert ("field_renamed", "category") in [(one["kind"], one["field"]) for one in found]
    assert weir.held() == ["p"]
    repair(weir)
    weir.run("check")
    assert batches(weir) == [orders(1), orders(2), orders(3)]


def test_scan_and_init_take_a_table(weir, peer):
    table = weir.folder / "lake/orders"
    for day in range(1, 5):
        rows = [row | {"amount": None} if day == 4 else row for row in orders(day)]
        peer("append", "delta", table, rows)
    scanned = weir.json("scan", table, status=1)
    assert (scanned["batches"], scanned["records"]) == (4, 120)
    [finding] = scanned["findings"]
    assert (finding["kind"], finding["field"]) == ("went_empty", "amount")
    assert finding["batch"].endswith("-v3.parquet")
    [feed] = weir.json("init", "lake")["feeds"]
    assert (feed["name"], feed["learn"]) == ("orders", "weir learn orders lake")


@KINDS
def test_a_table_whose_past_is_gone_starts_whole_and_a_source_says_what_it_missed(weir, peer, kind):
    table = configure(weir, f"source: {{{kind}: my orders, every: 1ms}}")
    peer("append", kind, table, orders(1))
    weir.run("check")
    for day in (2, 3):
        peer("append", kind, table, orders(day))
    peer("compact", table, True) if kind == "delta" else peer("expire", table)
    scanned = weir.json("scan", table)
    assert (scanned["batches"], scanned["records"]) == (1, 90)
    [finding] = weir.json("check")["findings"]
    assert (finding["kind"], "set `after" in finding["message"]) == ("source_failed", True)
    if kind == "delta":
        configure(weir, "source: {delta: my orders, every: 1ms, after: 2}")
        peer("append", kind, table, orders(4))
        weir.run("check", "--now", "2100-01-01T00:00:00Z")
        assert batches(weir) == [orders(1), orders(4)]


def test_columns_that_files_name_otherwise_keep_the_tables_names(weir, peer):
    table = configure(weir)
    rows = [row | {"at": {"shelf": "a"}} for row in orders(1)]
    peer(
        "append",
        "delta",
        table,
        rows,
        {"configuration": {"delta.columnMapping.mode": "name"}, "partition_by": ["category"]},
    )
    assert b"col-" in next(table.rglob("*.parquet")).read_bytes()
    weir.run("ingest", "orders", table)
    assert batches(weir) == [rows]


def z85(data):
    digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
    words = struct.unpack(f">{len(data) // 4}I", data)
    return "".join(digits[word // 85**place % 85] for word in words for place in (4, 3, 2, 1, 0))


def test_rows_that_a_deletion_vector_hides_stay_out(weir, peer):
    """deltalake writes no deletion vector, so this one follows the protocol, and deltalake reads it."""
    table = configure(weir)
    peer("append", "delta", table, orders(1), {"configuration": {"delta.enableDeletionVectors": "true"}})
    log = table / "_delta_log" / f"{0:020}.json"
    actions = [json.loads(line) for line in log.read_text().splitlines()]
    bitmap = struct.pack("<IQI", 1681511377, 1, 0) + struct.pack("<IIHHIHH", 12346, 1, 0, 1, 16, 2, 5)
    name = uuid.UUID(int=7)
    stored = b"\1" + struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (table / f"deletion_vector_{name}.bin").write_bytes(stored)
    [added] = [action["add"] for action in actions if "add" in action]
    added["deletionVector"] = {
        "storageType": "u",
        "pathOrInlineDv": z85(name.bytes),
        "offset": 1,
        "sizeInBytes": len(bitmap),
        "cardinality": 2,
    }
    log.write_text("\n".join(map(json.dumps, actions)))
    kept = [row for place, row in enumerate(orders(1)) if place not in (2, 5)]
    assert peer("read_delta", table) == kept
    weir.run("ingest", "orders", table)
    assert batches(weir) == [kept]


def test_a_damaged_log_is_one_line_and_a_watched_folder_names_the_right_source(weir):
    weir.write("my orders/_delta_log/00000000000000000000.json", "not json")
    done = weir.run("scan", "my orders", status=2)
    assert done.stderr.count("\n") == 1
    assert "the Delta table my orders cannot be read" in done.stderr
    configure(weir, "source: {directory: my orders}")
    assert "`source: {delta: LOCATION}`" in weir.json("check")["findings"][0]["message"]
