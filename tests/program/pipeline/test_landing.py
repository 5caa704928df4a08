import fcntl
import gzip
import json
import resource
import shutil
import sqlite3
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import zstandard
from harness import PROGRAM
from reference import USES, moved, order

PLAIN = """
feeds: {f: {}}
products:
  same: {inputs: {f: "*"}, sink: {directory: out/same}}
  lines: {inputs: {f: "*"}, sink: {directory: out/lines, format: jsonl}}
  gate_only: {inputs: {f: "*"}}
"""
CSV = b'id,price,note\r\n007,1.50,"a, b"\r\n008,0,\r\n'
FILES = {
    "a.csv": CSV,
    "a.csv.gz": gzip.compress(CSV),
    "a.tsv.zst": zstandard.compress(b"id\tprice\n1\t2\n"),
    "a.json": b'{"runid": 7, "data": [\n  {"id": 1, "price": 1.50}\n]}',
    "a.jsonl": b'{"id": 1,  "price": 1.50}\n\n{"id":2,"price":1e2}',
}


@pytest.mark.parametrize("name", FILES)
def test_without_a_format_records_leave_byte_for_byte(weir, name):
    weir.write("weir.yaml", PLAIN)
    weir.run("ingest", "f", weir.write(name, FILES[name]))
    [delivered] = (weir.folder / "out/same/f").iterdir()
    assert delivered.name.endswith(name) and delivered.read_bytes() == FILES[name]
    assert weir.products()["gate_only"]["backlog"] == 0


def test_absent_null_empty_zero_and_digits_survive_a_repair(weir):
    weir.write("weir.yaml", PLAIN)
    rest = ['"v":null', '"v":""', '"v":0', '"v":1.50', '"v":12345678901234567890123', '"w":[]']

    def batch(key, first):
        return "".join(f'{{"{key}":"k{first + n}",{tail}}}\n' for n, tail in enumerate(rest))

    weir.run("ingest", "f", weir.write("1.jsonl", batch("old", 10)))
    weir.run("ingest", "f", weir.write("2.jsonl", batch("new", 20)), status=1)
    report = weir.json("repair", "test", "1", weir.write("r.yaml", "steps: [move: {from: new, to: old}]"))
    weir.run("approve", "1", "--sha256", report["sha256"], "--budget", report["backlog"])
    for product in ("same", "lines"):
        assert sorted((weir.folder / "out" / product / "f").iterdir())[-1].read_text() == batch("old", 20)


def test_a_spreadsheet_sink_keeps_text_from_becoming_formulas(weir):
    sink = "{directory: out, format: csv, spreadsheet: true}"
    weir.write("weir.yaml", f"feeds: {{f: {{}}}}\nproducts: {{p: {{inputs: {{f: '*'}}, sink: {sink}}}}}")
    weir.run("ingest", "f", weir.write("a.jsonl", [{"=k": "=1+1", "n": "-5", "o": {"p": "@x"}}]))
    assert next((weir.folder / "out/f").iterdir()).read_text() == "'=k,n,o.p\n'=1+1,-5,'@x\n"


def test_the_same_name_and_bytes_land_once(shop, weir):
    assert weir.json("ingest", "orders", "orders-001.jsonl")["records"] == 0
    weir.write("orders-001.jsonl", [order(5)])
    assert "--replaces orders-001.jsonl" in weir.run("ingest", "orders", "orders-001.jsonl", status=2).stderr
    weir.run("ingest", "orders", "orders-001.jsonl", "--name", "../escape", status=2)
    assert shop.got("revenue") == shop.orders


def test_folders_go_in_date_order_and_stdin_works(weir):
    weir.write("weir.yaml", PLAIN)
    for number, name in enumerate(["z-2026-01-01.jsonl", "a-2026-01-02.jsonl"]):
        weir.write(f"in/{name}", [{"n": number + 1}])
    assert weir.json("ingest", "f", "in")["records"] == 2
    weir.run("ingest", "f", "-", stdin='{"n": 3}\n')
    assert weir.delivered("lines", "f") == weir.delivered("same", "f") == [{"n": 1}, {"n": 2}, {"n": 3}]


def with_bad_line(shop, count=3):
    path = shop.weir.folder / shop.write(count=count)
    first, rest = path.read_text().split("\n", 1)
    path.write_text(f'{first}\n{{"order_id": oops\n{rest}')
    return path.name


def test_a_file_in_shared_memory_keeps_its_name(shop, weir):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        path = shutil.copy(weir.folder / shop.write(), folder)
        assert weir.json("ingest", "orders", path)["batch"] == "orders-002.jsonl"


def test_an_unreadable_record_is_kept_counted_and_reported(shop, weir):
    result = weir.json("ingest", "orders", with_bad_line(shop), status=1)
    [finding] = result["findings"]
    assert (result["records"], result["unreadable"], weir.held()) == (3, 1, sorted(USES))
    assert (finding["kind"], finding["batch"], finding["line"]) == ("unreadable", "orders-002.jsonl", 2)
    weir.run("accept", "1", "--reason", "one torn line", "--once")
    assert shop.got("revenue") == shop.orders
    [kept] = weir.json("aside", "orders")["records"]
    assert (kept["line"], kept["raw"]) == (2, '{"order_id": oops') and kept["reason"]


def test_tolerate_sets_strays_aside_instead_of_holding(shop, weir):
    shop.config["feeds"]["orders"]["tolerate"] = "2%"
    shop.save()
    weir.run("ingest", "orders", with_bad_line(shop, count=100))
    stray = shop.orders[-1]["order_id"].replace("102", "150")
    shop.send(lambda record: record | {"amount": 1} if record["order_id"] == stray else record, count=100)
    assert shop.got("revenue") == [record for record in shop.orders if record["order_id"] != stray]
    assert weir.json("aside", "orders")["streams"] == {"unreadable": 1, "strays": 1}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            "feeds:\n  f:\n    evry: 1d\n",
            "weir.yaml:3: feeds.f.evry: unknown key 'evry'; did you mean 'every'?",
        ),
        (
            "feeds: {f: {}}\nproduts: {}\n",
            "weir.yaml:2: produts: unknown key 'produts'; did you mean 'products'?",
        ),
        ("feeds: {f: {}}\nproducts:\n  p:\n    inputs: {g: [a]}\n", "weir.yaml:4: products.p.inputs.g:"),
        ("feeds: {f: {}}\nproducts:\n  p:\n    inputs: {f: [a]}\n    sink: {directry: x}\n", "'directory'?"),
        ("feeds: {f: {}}\nmetrics:\n  m: {feed: f, sql: 'sum('}\n", "weir.yaml:3: metrics.m.sql"),
        ("state: ${WEIR_NOT_SET}\n", "weir.yaml:1: state: the environment variable WEIR_NOT_SET is not set"),
        ("mode: observ\n", "did you mean 'observe'?"),
        ("feeds: {../up: {}}\n", "weir.yaml:1"),
        ("feeds:\n  - a\n b: 1\n", "not valid YAML"),
        (PLAIN.replace("out/lines", "out/./same"), "same already delivers f there"),
    ],
)
def test_a_bad_configuration_names_its_line(weir, config, message):
    weir.write("weir.yaml", config)
    assert message in weir.run("status", status=2).stderr
    assert not (weir.folder / ".weir").exists()


def test_relative_paths_start_at_the_configurations_folder(weir):
    weir.write("etc/weir.yaml", PLAIN)
    weir.run("ingest", "f", weir.write("a.jsonl", [{"a": 1}]), "-c", "etc/weir.yaml")
    assert (weir.folder / "etc/.weir").is_dir() and (weir.folder / "etc/out/same/f").is_dir()


def test_a_write_that_does_not_fit_is_refused_and_loses_nothing(shop, weir):
    name = shop.write(count=5000)
    refused = subprocess.run(
        [PROGRAM, "ingest", "orders", name],
        cwd=weir.folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000)),
    )
    assert refused.returncode == 2 and "cannot write" in refused.stderr
    assert shop.got("revenue") == shop.orders[:3]
    weir.run("ingest", "orders", name)
    assert shop.got("revenue") == shop.orders


def test_a_second_writer_is_refused_or_waits_and_a_reader_does_neither(shop, weir):
    name = shop.write()
    with open(weir.folder / ".weir/lock") as lock, ThreadPoolExecutor() as pool:
        fcntl.flock(lock, fcntl.LOCK_EX)
        weir.env["WEIR_LOCK_WAIT"] = "0s"
        assert "another weir is writing" in weir.run("ingest", "orders", name, status=2).stderr
        weir.run("gate", "revenue")
        del weir.env["WEIR_LOCK_WAIT"]
        writers = [pool.submit(weir.run, "ingest", "orders", name) for _ in range(3)]
        fcntl.flock(lock, fcntl.LOCK_UN)
        assert sum("Landed" in writer.result().stdout for writer in writers) == 1
    assert shop.got("revenue") == shop.orders


def test_damage_to_an_acknowledged_batch_is_reported_not_delivered(shop, weir):
    shop.send(moved, status=1)
    [segment] = [path for path in (weir.folder / ".weir/log").iterdir() if b"category" in path.read_bytes()]
    last = json.dumps(moved(shop.orders[-1])).encode()
    segment.write_bytes(segment.read_bytes().replace(last, last.replace(b"o-", b"x-")))
    assert "fails its checksum" in weir.run("accept", "1", "--reason", "fine", status=2).stderr
    assert shop.got("recommendations") == shop.orders[:3]


def test_state_from_a_newer_weir_is_refused(shop, weir):
    with sqlite3.connect(weir.folder / ".weir/control.db") as database:
        database.execute("UPDATE format_versions SET version = 999 WHERE component = 'control'")
    database.close()
    assert "newer Weir" in weir.run("status", status=2).stderr
