"""PostgreSQL as a sink and, through psql, as a source. The server is real."""

import shutil

import pytest
from peers import Receiver
from servers import Postgres
from shop import ingest, orders

PEER = ("../formats/peers.py", "record")


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("server"), {"fsync": "off"}) as server:
        yield server.start().database()


def configure(weir, postgres, keys):
    weir.env["DATABASE"] = postgres.url
    product = f"{{inputs: {{orders: [id]}}, sink: {{postgres: '${{DATABASE}}', {keys}}}}}"
    weir.write("weir.yaml", f"feeds: {{orders: {{}}}}\nproducts: {{copy: {product}}}\n")


def test_rows_are_upserted_by_key_and_values_arrive_as_they_are(weir, postgres):
    postgres.sql(
        'create schema shop; create table shop."Order s" (id int primary key, note text, price numeric, '
        "code text, tags text[], raw jsonb, loaded boolean default true)"
    )
    configure(
        weir,
        postgres,
        """table: 'shop."Order s"', key: id, columns: {code: category.code}, record_column: raw""",
    )
    note = r"it's \\N\t\"é\"\n"
    line = '{"id": %s, "Note": %s, "price": 12345678901234567890.10, '
    line += '"category": {"code": "c"}, "tags": ["a,\\"b", null]}\n'
    weir.run(
        "ingest",
        "orders",
        weir.write("a.jsonl", line % (1, '"old"') + line % (2, '"old"') + line % (2, '""')),
    )
    weir.run("ingest", "orders", weir.write("b.jsonl", line % ("1.0", f'"{note}"') + line % (3, "null")))
    rows = postgres.rows(
        """select id, note, price::text, code, tags, raw#>>'{category,code}' raw, loaded
        from shop."Order s" order by id"""
    )
    same = {
        "price": "12345678901234567890.10",
        "code": "c",
        "tags": ['a,"b', None],
        "raw": "c",
        "loaded": True,
    }
    assert rows == [
        {"id": 1, "note": 'it\'s \\N\t"é"\n', **same},
        {"id": 2, "note": "", **same},
        {"id": 3, "note": None, **same},
    ]


def test_a_batch_goes_in_whole_and_once_even_if_weir_forgets_that_it_did(weir, postgres):
    postgres.sql("create table plain (id int, amount int, category text constraint picky check (id <> 1020))")
    configure(weir, postgres, "table: plain")
    ingest(weir, 1, status=None)
    assert "picky" in weir.run("status").stdout
    assert postgres.sql("select count(*) from plain") == "0"
    assert postgres.sql("select to_regclass('weir_checkpoints_v1')") == ""

    # The state as a crash between PostgreSQL's commit and Weir's would leave it.
    shutil.copytree(weir.folder / ".weir", weir.folder / "before")
    postgres.sql("alter table plain drop constraint picky")
    weir.run("check", status=None)
    assert postgres.rows("select * from plain") == orders(1)
    shutil.rmtree(weir.folder / ".weir")
    (weir.folder / "before").rename(weir.folder / ".weir")
    ingest(weir, 2)
    assert postgres.rows("select * from plain") == orders(1) + orders(2)


def test_doctor_names_what_is_wrong_with_a_table_and_never_the_password(weir, postgres):
    postgres.sql("create table unkeyed (id int)")
    for keys, address, complaint in [
        ("table: missing", postgres.url, "has no table missing"),
        ("table: unkeyed, key: id", postgres.url, "no unique or exclusion constraint"),
        ("table: unkeyed, key: ib", postgres.url, "no column 'ib'"),
        ("table: unkeyed", postgres.url.replace("s3cret", "s3cret2"), "authentication failed"),
        ("table: unkeyed", postgres.url.replace("s3cret", "s3cret/x"), "as %2F"),
        ("table: unkeyed", "s3cret", "neither a URL"),
    ]:
        configure(weir, postgres, keys)
        weir.env["DATABASE"] = address
        done = weir.run("doctor", status=1)
        assert complaint in done.stdout
        assert "s3cret" not in done.stdout + done.stderr


def test_psql_brings_new_late_and_changed_rows_once(weir, postgres):
    postgres.sql("create table payments (id int, amount numeric, updated_at timestamptz)")
    weir.env["DATABASE"] = postgres.url
    weir.write(
        "weir.yaml",
        """
        feeds:
          payments:
            source:
              command: [psql, "${DATABASE}", -X, --csv, -c,
                        "select * from payments where updated_at >= '{cursor}' order by id"]
              every: 1ms
              cursor: {field: updated_at, start: 2020-01-01 00:00:00+00, lookback: 1h}
        products:
          all: {inputs: {payments: [id]}, sink: {directory: out/all, format: jsonl}}
        """,
    )

    def after(statement):
        postgres.sql(statement)
        weir.run("check", status=None)
        return [(row["id"], row["amount"]) for row in weir.delivered("all", "payments")]

    rows = [("1", "1.10"), ("2", "2.00")]
    assert (
        after(
            "insert into payments values (1, 1.10, '2020-05-01 08:00'), "
            "(2, 2.00, '2020-05-01 10:00:00.123456')"
        )
        == rows
    )
    assert after("select 1") == rows
    rows += [("1", "9.90"), ("3", "3.00")]
    late = "insert into payments values (3, 3.00, '2020-05-01 09:30')"
    assert (
        after(f"{late}; update payments set amount = 9.90, updated_at = '2020-05-01 10:10' where id = 1")
        == rows
    )
    assert after("select 1") == rows

    postgres.sql("alter table payments rename to gone")
    [finding] = weir.json("check", status=None)["findings"]
    assert finding["kind"] == "source_failed"
    assert 'relation "payments" does not exist' in finding["message"]


def test_a_table_without_a_key_gets_no_row_twice_from_a_replay_or_a_restore(weir, postgres):
    postgres.sql("create table keyless (id int)")
    configure(weir, postgres, "table: keyless")
    ingest(weir, 11)
    weir.run("backup", "saved")
    ingest(weir, 12)
    shutil.rmtree(weir.folder / ".weir")
    weir.run("restore", "saved")
    ingest(weir, 12)
    assert "has no `key`" in weir.run("replay", "copy", "--from", "start", status=1).stderr
    assert postgres.sql("select count(*) from keyless") == "60"
    postgres.sql("truncate keyless")
    weir.run("replay", "copy", "--from", "start", "--append")
    assert postgres.sql("select count(*) from keyless") == "60"


def test_a_listed_field_that_the_table_lacks_stops_the_product(weir, postgres):
    postgres.sql("create table narrow (amount int)")
    configure(weir, postgres, "table: narrow")
    assert "has no column for it" in ingest(weir, 13, status=2).stderr
    postgres.sql("alter table narrow add id int")
    weir.run("check")
    assert postgres.sql("select count(id) from narrow") == "30"


def test_avro_values_arrive_by_their_types_and_names_as_postgres_spells_them(weir, postgres, peer):
    long_name = "größe_" + "x" * 70
    postgres.sql(
        'create table typed (id int, blob bytea, at timestamptz, fine timestamp, day date, "Amount" int)'
    )
    postgres.sql(f'create table named (id int, "{long_name}" int)')
    kinds = {
        "id": "int",
        "blob": "bytes",
        "at": {"type": "long", "logicalType": "timestamp-millis"},
        "fine": {"type": "long", "logicalType": "timestamp-micros"},
        "day": {"type": "int", "logicalType": "date"},
        "amount": "int",
    }
    schema = {
        "type": "record",
        "name": "R",
        "fields": [{"name": name, "type": kind} for name, kind in kinds.items()],
    }
    record = {
        "id": 1,
        "blob": {"$bytes": "00ff5c"},
        "at": 1767598201250,
        "fine": -1,
        "day": 20458,
        "amount": 7,
    }
    configure(weir, postgres, "table: typed")
    weir.run(
        "ingest", "orders", weir.write("a.avro", bytes.fromhex(peer("write_container", schema, [record])))
    )
    columns = "encode(blob, 'hex'), at at time zone 'UTC', fine, day, \"Amount\""
    assert (
        postgres.sql(f"select {columns} from typed")
        == "00ff5c|2026-01-05 07:30:01.25|1969-12-31 23:59:59.999999|2026-01-05|7"
    )

    shutil.rmtree(weir.folder / ".weir")
    configure(weir, postgres, "table: named")
    weir.run("ingest", "orders", weir.write("a.jsonl", [{"id": 1, long_name: 5}]))
    assert postgres.sql("select * from named") == "1|5"


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [("text", "a", "pri\0vate"), ("jsonb", {"k": "a"}, {"k": "pri\0vate"}), ("text[]", ["a"], ["pri\0vate"])],
)
def test_a_record_with_a_nul_is_set_aside_and_its_owner_told_once(weir, postgres, kind, good, bad):
    postgres.sql(f"drop table if exists notes; create table notes (id int, note {kind})")
    configure(weir, postgres, "table: notes")
    with Receiver() as hook:
        config = (weir.folder / "weir.yaml").read_text().replace("copy: {", "copy: {owner: ana@example.com, ")
        weir.write("weir.yaml", f"{config}alerts: [{{webhook: '{hook.url}/hook'}}]")
        for name, ids in {f"a-{kind}.jsonl": range(3), f"b-{kind}.jsonl": range(3, 6)}.items():
            records = [{"id": n, "note": bad if n % 3 == 1 else good, "unused": "\0"} for n in ids]
            done = weir.run("ingest", "orders", weir.write(name, records))
            assert f"copy did not get 1 record of {name}" in done.stderr
            assert "2 records to copy" in done.stdout
    assert postgres.sql("select string_agg(id::text, ' ') from notes") == "0 2 3 5"
    alert, *later = hook.bodies("/hook")
    assert alert["owners"] == ["ana@example.com"] and "NUL" in alert["text"] and "vate" not in str(alert)
    assert all(other["started"][:10] != alert["started"][:10] for other in later)
    aside = weir.json("aside", "orders", "unfit")["records"]
    assert [(one["line"], one["record"]["note"], one["delivered_to"]) for one in aside] == [(2, bad, [])] * 2
    assert weir.products()["copy"]["backlog"] == 0


@pytest.mark.parametrize(
    ("kind", "value"),
    [("smallint", 4111111111), ("date", "4111111111x"), ("jsonb", 1), ("bit", "4111111111")],
)
def test_a_value_that_postgres_refuses_is_placed_and_not_quoted(weir, postgres, kind, value):
    check = "check (note <> '1')" if kind == "jsonb" else ""
    postgres.sql(f"drop table if exists strict; create table strict (id bigint, note {kind} {check})")
    configure(weir, postgres, "table: strict")
    done = weir.run(
        "ingest", "orders", weir.write("a.jsonl", [{"id": 4111111111, "note": value}]), status=None
    )
    assert "delivery to copy failed" in done.stderr and "41111" not in done.stderr
    assert kind == "jsonb" or "(record 1, column note)" in done.stderr
