"""Parquet and Arrow from their real writers, through incidents, and back into their real readers."""

import gzip
import json
import random
import re
import resource
import struct
import subprocess

import pytest
from harness import PROGRAM
from reference import ON_CATEGORY, USES, Shop, moved, order

PEER = ("columnar_peers.py", "columnar")


def configure(weir, sink="", fields="'*'"):
    product = f"{{inputs: {{f: {fields}}}, sink: {{directory: out/p, {sink}}}}}"
    weir.write("weir.yaml", f"{{feeds: {{f: {{}}}}, products: {{p: {product}}}}}")


def outputs(weir, product="p", feed="f"):
    return sorted((weir.folder / "out" / product / feed).glob("[!.]*"))


def mend(weir, repair=None):
    if repair is None:
        weir.run("repair", "draft", "1", "-o", "fix.yaml")
    else:
        weir.write("fix.yaml", repair)
    shadow = weir.json("repair", "test", "1", "fix.yaml")
    return ["approve", "1", "--sha256", shadow["sha256"], "--budget", str(shadow["backlog"])]


def test_each_type_has_one_spelling(weir, peer):
    configure(weir, "format: jsonl")
    peer("write_every_type", weir.folder / "1.parquet", 0, "shelf")
    weir.run("ingest", "f", "1.parquet")
    first, second, third = outputs(weir)[0].read_text().splitlines()[:3]
    assert first == (
        '{"shelf":"shelf 0","id":0,"flag":true,"tiny":-128,"huge":18446744073709551615,"single":0.1,'
        f'"double":0.30000000000000004,"price":47.50,"wide":{"9" * 38},"text":"Zürich \\"x\\"\\n",'
        '"bytes":"AP8=","uuid":"00000000-0000-0000-0000-000000000007","day":"9999-12-31",'
        '"clock":"07:30:01.000005","local":"2026-01-05T07:30:01.250","zoned":"2026-01-05T07:30:01.250000Z",'
        '"fine":"2026-01-05T07:30:01.123456789","took":1.500,"kind":"web",'
        '"items":[{"sku":"a","n":null},null],"pair":[1,2],"labels":{"7":"x","8":null},'
        '"place":{"kind":"shop"}}'
    )
    assert json.loads(second)["local"] == "1969-12-31T23:59:59.999"
    assert [name for name, value in json.loads(third).items() if value is not None] == ["shelf", "id", "pair"]


@pytest.mark.parametrize("ending", ["parquet", "arrow", "arrows"])
def test_a_repaired_file_reads_as_if_the_producer_had_changed_nothing(weir, peer, ending):
    configure(weir)
    for name, first, heading in [("1", 0, "shelf"), ("2", 60, "rack"), ("right", 60, "shelf")]:
        peer("write_every_type", weir.folder / f"{name}.{ending}", first, heading)
    weir.run("ingest", "f", f"1.{ending}")
    weir.run("ingest", "f", f"2.{ending}", status=1)
    weir.run(*mend(weir))
    untouched, repaired = outputs(weir)
    assert untouched.read_bytes() == (weir.folder / f"1.{ending}").read_bytes()
    assert peer("as_read", repaired) == peer("as_read", weir.folder / f"right.{ending}")


def test_a_repaired_duckdb_file_keeps_its_types(weir, peer):
    configure(weir)
    rows = """select 'shelf ' || range % 4 as {}, range + {} id, 4.5::decimal(4, 1) price, uuid '{}' tag,
        if(range % 2, 'infinity', '2026-01-05 07:00:00Z')::timestamptz until, 'infinity'::date last,
        time '07:30' clock, '[1]'::json extra, map {{'a': [1]}} parts from range(60)"""
    for name, heading, first in [("1", "shelf", 0), ("2", "rack", 60), ("right", "shelf", 60)]:
        peer("sql", f"copy ({rows.format(heading, first, '1' * 32)}) to '{weir.folder}/{name}.parquet'")
    weir.run("ingest", "f", "1.parquet")
    weir.run("ingest", "f", "2.parquet", status=1)
    weir.run(*mend(weir))
    got, right = (
        [
            peer("sql", f"describe from '{path}'"),
            peer("sql", f"select columns(*)::text from '{path}'"),
        ]
        for path in (outputs(weir)[1], weir.folder / "right.parquet")
    )
    assert got == right


def test_the_reference_incident_survives_a_kill(weir, peer):
    shop = Shop(weir)
    for product in shop.config["products"].values():
        del product["sink"]["format"]
    shop.save()
    peer("write", weir.folder / "history.parquet", [order(90000 + n) for n in range(-60, 0)])
    weir.run("learn", "orders", "history.parquet", "--reset")
    orders = [order(90000 + n) for n in range(90)]
    for day in range(3):
        rows = [moved(row) if day else row for row in orders[30 * day : 30 * day + 30]]
        peer("write", weir.folder / f"orders-{day}.parquet", rows)
        weir.run("ingest", "orders", f"orders-{day}.parquet", status=1 if day else 0)
    assert weir.held() == ON_CATEGORY
    with subprocess.Popen([PROGRAM, *mend(weir)], cwd=weir.folder, stdout=subprocess.DEVNULL) as approving:
        while approving.poll() is None and all(len(outputs(weir, p, "orders")) == 1 for p in ON_CATEGORY):
            pass
        approving.kill()
    weir.run("check")
    assert weir.held() == []
    for product in USES:
        got = [row for path in outputs(weir, product, "orders") for row in peer("read", path)["rows"]]
        assert [row["order_id"] for row in got] == [row["order_id"] for row in orders]
        assert product not in ON_CATEGORY or got == orders


def test_seconds_that_become_milliseconds_are_scaled_back(weir, peer):
    configure(weir, fields="[ts]")
    orders = [order(n) for n in range(8 * 144)]
    for day in range(8):
        rows = [row | {"ts": row["ts"] * (1000 if day == 7 else 1)} for row in orders[144 * day :][:144]]
        peer("write", weir.folder / f"{day}.parquet", rows, {"compression": "zstd"})
        found = weir.json("ingest", "f", f"{day}.parquet", status=1 if day == 7 else 0)["findings"]
    assert [(one["kind"], one["field"]) for one in found] == [("unit_changed", "ts")]
    step = "{scale: {field: ts, by: 0.001}, when: ts > 100000000000, because: the producer says so}"
    weir.run(*mend(weir, f"steps: [{step}]"))
    assert [row for path in outputs(weir) for row in peer("read", path)["rows"]] == orders


def test_a_change_of_unit_or_scale_is_named_once_and_holds_nothing(weir, peer):
    configure(weir)
    rows = """select range + {0} * 50 id, (timestamp '2026-01-0{0}' + to_minutes(range))::{1} seen,
        [{{'price': (range % 7 + 1.25)::{2}}}] items from range(50)"""
    found = []
    for day in range(1, 6):
        types = ("timestamp_ms", "decimal(9, 2)") if day < 3 else ("timestamp", "decimal(9, 4)")
        peer("sql", f"copy ({rows.format(day, *types)}) to '{weir.folder}/{day}.parquet'")
        found += weir.json("ingest", "f", f"{day}.parquet")["findings"]
    assert sorted(
        (one["batch"], one["severity"], one["field"], one["expected"], one["observed"]) for one in found
    ) == [
        ("3.parquet", "warning", "items[].price", "decimal128(9, 2)", "decimal128(9, 4)"),
        ("3.parquet", "warning", "seen", "timestamp[ms]", "timestamp[us]"),
    ]
    scanned = weir.json("scan", *(f"{day}.parquet" for day in range(1, 6)))["findings"]
    assert [one["message"] for one in scanned] == [one["message"] for one in found]


def test_a_value_that_the_expected_schema_cannot_hold_fails_shadow(weir, peer):
    configure(weir)
    peer("write", weir.folder / "1.parquet", [{"shelf": f"s{n % 4}", "n": n} for n in range(40)])
    peer("write", weir.folder / "2.parquet", [{"rack": f"s{n % 4}", "n": n + 0.5} for n in range(40)])
    weir.run("ingest", "f", "1.parquet")
    weir.run("ingest", "f", "2.parquet", status=1)
    weir.write("fix.yaml", "steps: [{move: {from: rack, to: shelf}}]")
    assert (
        "`n` holds a fraction, which is no int64"
        in weir.run("repair", "test", "1", "fix.yaml", status=1).stdout
    )


def test_a_sink_writes_any_batch_as_parquet(weir, peer):
    configure(weir, "format: parquet")
    lines = [
        '{"n":1,"x":1.5,"id":12345678901234567890123,"any":1,"at":{"tags":["a"]},"by":{"48213":true},"no":null}',
        '{"n":2,"x":2,"id":7,"any":"one","at":{"tags":[]},"by":{}}',
    ]
    weir.run("ingest", "f", weir.write("1.jsonl", "\n".join(lines)))
    written = peer("read", outputs(weir)[0])
    assert [list(row.values()) for row in written["rows"]] == [
        [1, 1.5, "12345678901234567890123", "1", {"tags": ["a"]}, [["48213", True]], None],
        [2, 2.0, "7", "one", {"tags": []}, [], None],
    ]
    assert (written["types"]["n"], written["types"]["x"]) == ("int64", "double")
    assert [len(rows) for _, rows in peer("as_read", outputs(weir)[0]).values()] == [2, 2, 2]


def test_a_parquet_sink_keeps_empty_and_null_apart(weir, peer):
    configure(weir, "format: parquet")
    weir.run("ingest", "f", weir.write("1.csv", "code,note\n007,\n008,NULL\n"))
    assert peer("read", outputs(weir)[0])["rows"] == [
        {"code": "007", "note": ""},
        {"code": "008", "note": None},
    ]


def test_a_parquet_sink_copies_parquet_and_keeps_the_types_of_arrow(weir, peer):
    configure(weir, "format: parquet")
    for name, first in [("1.parquet", 0), ("2.arrow", 60), ("right.parquet", 60)]:
        peer("write_every_type", weir.folder / name, first, "shelf")
    weir.run("ingest", "f", "1.parquet", "2.arrow")
    copied, converted = outputs(weir)
    assert copied.read_bytes() == (weir.folder / "1.parquet").read_bytes()
    assert peer("as_read", converted) == peer("as_read", weir.folder / "right.parquet")


def test_a_large_file_reads_the_same_in_place_packed_and_from_the_log(weir, peer):
    configure(weir, "format: parquet")
    rows = "select range id, md5(range::text) tag from range(300000)"
    peer("sql", f"copy ({rows}) to '{weir.folder}/big.parquet' (compression uncompressed)")
    weir.write("packed", gzip.compress((weir.folder / "big.parquet").read_bytes(), 1))
    for name in ("big.parquet", "packed"):
        assert weir.json("scan", name)["records"] == 300000
    weir.run("ingest", "f", "packed")
    assert peer(
        "sql", f"select count(*), sum(id), bool_and(tag = md5(id::text)) from '{outputs(weir)[0]}'"
    ) == [[300000, sum(range(300000)), True]]
    assert list((weir.folder / ".weir/tmp").glob("weir-*")) == []


def test_erasure_rewrites_the_file_without_the_record(weir, peer):
    configure(weir)
    rows = [{"id": n, "email": f"person{n}@example.com"} for n in range(30)]
    peer("write", weir.folder / "1.parquet", rows, {"compression": "none"})
    weir.run("ingest", "f", "1.parquet")
    weir.run("erase", "f", "--where", "id = 9")
    weir.run("replay", "p", "--from", "start")
    assert peer("read", outputs(weir)[-1])["rows"] == rows[:9] + rows[10:]
    assert b"person9@" not in outputs(weir)[-1].read_bytes()


def capped(weir, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    sanitized = PROGRAM.parent.name in ("address", "thread")  # Such a build maps terabytes.
    limit = None if sanitized else cap
    return subprocess.run(
        [PROGRAM, *arguments], cwd=weir.folder, preexec_fn=limit, capture_output=True, text=True
    )


def with_footer_size(sound, size):
    return sound[:-8] + struct.pack("<I", size) + b"PAR1"


@pytest.mark.parametrize(
    ("ending", "spoil", "cause"),
    [
        ("parquet", lambda sound: sound[:-100], "cut short"),
        ("parquet", lambda sound: with_footer_size(sound, 0xFFFFFFF0), "the Parquet footer cannot be read"),
        ("parquet", lambda sound: with_footer_size(sound, 40), "the Parquet footer cannot be read"),
        ("parquet", lambda sound: b"<html>Not found</html>", "does not start as a Parquet file does"),
        ("arrow", lambda sound: sound[:-100], "cut short"),
        ("arrows", lambda sound: sound[:-100], "record batch 1"),
    ],
)
def test_a_damaged_file_is_refused_and_kept(weir, peer, ending, spoil, cause):
    configure(weir)
    peer("write", weir.folder / f"sound.{ending}", [order(n) for n in range(50)])
    name = weir.write(f"bad.{ending}", spoil((weir.folder / f"sound.{ending}").read_bytes()))
    done = capped(weir, "scan", name)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr
    assert cause in weir.json("ingest", "f", name, status=1)["findings"][0]["message"]
    assert outputs(weir) == []
    log = b"".join(path.read_bytes() for path in (weir.folder / ".weir/log").iterdir())
    assert (weir.folder / name).read_bytes() in log


@pytest.mark.parametrize("plaintext_footer", [False, True])
def test_an_encrypted_file_is_named(weir, peer, plaintext_footer):
    peer("write_encrypted", weir.folder / "secret.parquet", plaintext_footer)
    assert "the Parquet file is encrypted" in weir.run("scan", "secret.parquet", status=2).stderr


def test_a_small_file_of_endless_rows_is_cut_off(weir, peer):
    peer("write_repeated", weir.folder / "endless.parquet", 8 << 20, 1_000_000)
    done = capped(weir, "scan", "endless.parquet")
    assert done.returncode == 1
    assert "more than 10000 times the file's size" in done.stdout


def test_a_damaged_row_group_costs_only_its_rows(weir, peer):
    path = weir.folder / "1.parquet"
    options = {"row_group_size": 100, "write_page_checksum": True, "use_dictionary": False}
    peer("write", path, [{"id": n} for n in range(300)], options)
    damaged = bytearray(path.read_bytes())
    damaged[peer("first_page", path, 1) + 200] ^= 1
    path.write_bytes(damaged)
    configure(weir)
    assert "row group 2 of 3" in weir.json("ingest", "f", "1.parquet", status=1)["findings"][0]["message"]
    weir.run("accept", "1", "--once", "--reason", "the rest is sound")
    assert [row["id"] for row in peer("read", outputs(weir)[0])["rows"]] == [*range(100), *range(200, 300)]


def test_an_index_beyond_its_dictionary_costs_its_row(weir, peer):
    peer("write_bad_index", weir.folder / "1.parquet")
    done = weir.json("scan", "1.parquet", status=1)
    assert (done["records"], done["unreadable"]) == (20, 4)


@pytest.mark.parametrize("ending", ["parquet", "arrow", "arrows"])
def test_random_damage_never_crashes(weir, peer, ending):
    peer("write_every_type", weir.folder / f"sound.{ending}", 0, "shelf")
    sound = (weir.folder / f"sound.{ending}").read_bytes()
    chance = random.Random(1)
    for number in range(200):
        damaged = bytearray(sound)
        for _ in range(3):
            damaged[chance.randrange(len(sound))] = chance.randrange(256)
        weir.write(f"in/{number}.{ending}", bytes(damaged))
    assert weir.json("scan", "in", status=1)["batches"] == 200


def test_no_library_comes_from_the_current_folder_or_is_the_openssl_in_libparquet():
    needed = subprocess.run(["readelf", "-d", PROGRAM], check=True, capture_output=True, text=True).stdout
    assert needed.index("[libcrypto.so") < needed.index("[libparquet.so")
    assert "" not in re.search(r"runpath: \[(.*)\]", needed)[1].split(":")


def test_types_that_a_writer_took_from_each_files_values_are_judged_by_the_values(weir, peer):
    for day in range(1, 13):
        rows = [{"code": f"{5000 + day * 40 + n}", "old": n / 8 + 1, "new": "N/A"} for n in range(40)]
        rows[3]["code"] = "C" + rows[3]["code"]
        if day == 9:
            rows = [row | {"code": int(row["code"].strip("C"))} for row in rows]
        if day >= 11:
            rows = [row | {"old": "N/A", "new": row["old"] * 7} for row in rows]
        peer("write", weir.folder / f"2026-01-{day:02}.parquet", rows)
    findings = weir.json("scan", ".", status=1)["findings"]
    assert [
        (one["field"], one["kind"], one["severity"]) for one in findings if one["severity"] != "info"
    ] == [
        ("code", "type_changed", "warning"),
        ("old", "went_empty", "breaking"),
    ]
