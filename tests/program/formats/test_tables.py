"""Tables in and out. PostgreSQL, DuckDB and SQLite are real, and their own clients check what Weir did."""

import json
import shutil

import pytest
from databases import DATABASES, Database, kill_on_the_way
from harness import PROGRAM, python_env
from shop import ingest, orders

PEER = ("columnar_peers.py", "columnar")


def add_days(database, days, amount="amount", factor=1):
    values = [
        f"({day * 100 + n}, '2026-01-{day:02} {n // 4 + 6:02}:{n % 4 * 15:02}:00', "
        f"'{['books', 'games', 'tools'][n % 3]}', {(5 + (day * 31 + n * n) % 83 + n % 7 / 8) * factor})"
        for day in days
        for n in range(60)
    ]
    database.run(f'insert into "order" (id, created_at, category, {amount}) values {", ".join(values[::-1])}')


@pytest.fixture
def database(kind, weir, request):
    made = Database(kind, weir, request)
    made.run('create table "order" (id integer, created_at timestamp, category text, amount numeric(12, 3))')
    return made


def follow(weir, source, sink="{directory: out/p, format: jsonl}"):
    feed = f"{{source: {{{source}, every: 1ms}}}}"
    weir.write("weir.yaml", f"feeds: {{f: {feed}}}\nproducts: {{p: {{inputs: {{f: '*'}}, sink: {sink}}}}}")


@DATABASES
def test_scan_judges_a_table_day_by_day(weir, database):
    add_days(database, range(1, 21))
    add_days(database, range(21, 24), factor=100)
    database.run('insert into "order" (id) values (1)')
    scanned = weir.json("scan", database.address, "--table", "order", "--time", "Created_At", status=1)
    assert [(one["kind"], one["field"], one["period"]) for one in scanned["findings"]] == [
        ("unit_changed", "amount", "2026-01-21")
    ]
    assert (scanned["records"], scanned["undated"]) == (23 * 60, 1)
    recent = weir.run("scan", database.address, "--time", "created_at", "--since", "2026-01-22").stdout
    assert "Read 120 records with 4 fields in the table order" in recent


@DATABASES
def test_a_mistake_in_naming_a_table_gets_one_line_and_changes_nothing(weir, database):
    add_days(database, [1])
    database.run("create table other (id integer)")
    for arguments, complaint in [
        ([], "has order and other"),
        (["--table", "other"], "has no rows"),
        (["--table", 'other"; drop table other; --'], "drop table other"),
        (["--table", "order", "--time", "made"], "has no column 'made'; it has id, created_at"),
        (["--table", "order", "--time", "category"], "category holds no times"),
    ]:
        done = weir.run("scan", database.address, *arguments, status=2)
        assert (complaint in done.stderr, done.stderr.count("\n")) == (True, 1), done.stderr
        assert "s3cret" not in done.stderr
    assert database.rows("select count(*) from other") == [[0]]


@DATABASES
def test_init_learn_and_a_cursor_bring_each_new_row_once(weir, database):
    add_days(database, range(1, 11))
    [feed] = weir.json("init", database.address, "--time", "created_at")["feeds"]
    config = (weir.folder / "weir.yaml").read_text()
    assert "s3cret" not in config
    weir.write(
        "weir.yaml",
        config.replace("every: 1d  ", "every: 1ms").replace(
            "# sink: {directory: out/order_all", "sink: {format: jsonl, directory: out/p"
        ),
    )
    learned = weir.json(*feed["learn"].split()[1:])
    assert (learned["batches"], learned["records"]) == (9, 540)
    for days in ([], [11], [], [12]):
        if days:
            add_days(database, days)
        weir.run("check")
    assert [row["id"] for row in weir.delivered("p", "order")] == [
        day * 100 + n for day in (10, 11, 12) for n in range(60)
    ]
    database.run('alter table "order" add note text; insert into "order" (id) values (1)')
    messages = [one["message"] for one in weir.json("check")["findings"]]
    assert any("1 row without a value in created_at" in message for message in messages)
    assert len(weir.delivered("p", "order")) == 180


POSTGRES_VALUES = [
    ("47.50::numeric(10, 2)", "47.50"),
    ("12345678901234567890123456789012345678901.5", "12345678901234567890123456789012345678901.5"),
    ("'NaN'::numeric(10, 2)", '"NaN"'),
    ("'-Infinity'::numeric", '"-Infinity"'),
    ("1.25::numeric::money", "1.25"),
    ("""'{"a": [1.10, null]}'::jsonb""", '{"a":[1.10,null]}'),
    ("array[1, null]", "[1,null]"),
    ("array[[1], [2]]", "[[1],[2]]"),
    ("array[interval '1 day']", '["1 day"]'),
    ("'1.2.3.4/8'::inet", '"1.2.3.4/8"'),
    ("interval '1 mon 2 days'", '"1 mon 2 days"'),
    ("'2026-01-05 07:30+02'::timestamptz", '"2026-01-05T05:30:00.000000Z"'),
    ("'infinity'::timestamp", "9223372036854775807"),
    ("'-infinity'::date", "-2147483647"),
    ("'00000000-0000-0000-0000-000000000007'::uuid", '"00000000-0000-0000-0000-000000000007"'),
    ("'\\x00ff'::bytea", '"AP8="'),
]
DUCKDB_VALUES = [
    ("47.50::decimal(10, 2)", "47.50"),
    ("""'{"a": [1.10]}'::json""", '{"a":[1.10]}'),
    ("{'a': map {'k': [1]}}", '{"a":{"k":[1]}}'),
    ("'b'::enum('a', 'b')", '"b"'),
    ("interval 2 day", '"2 days"'),
    ("'101'::bit", '"101"'),
    ("union_value(n := 1)", '{"n":1}'),
    ("timetz '07:30:00+02'", '"07:30:00+02"'),
    ("170141183460469231731687303715884105727::hugeint", "170141183460469231731687303715884105727"),
]


@pytest.mark.parametrize(("kind", "values"), [("postgres", POSTGRES_VALUES), ("duckdb", DUCKDB_VALUES)])
def test_each_type_arrives_with_its_value(weir, database, values):
    columns = ", ".join(f"{sql} as c{place}" for place, (sql, _) in enumerate(values))
    database.run(f"create table every as select {columns}")
    follow(weir, f"{database.setting}, table: every")
    weir.run("check")
    [path] = (weir.folder / "out/p/f").iterdir()
    assert path.read_text() == "{" + ",".join(f'"c{n}":{text}' for n, (_, text) in enumerate(values)) + "}\n"


@pytest.mark.parametrize("kind", ["sqlite"])
def test_a_sqlite_column_may_change_its_type_late(weir, database):
    rows = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 3000)"
    database.run(
        f"create table loose as {rows} select i, iif(i < 3000, null, 'x') late, "
        "iif(i < 3000, 9007199254740993, 0.1 + 0.2) big, iif(i < 3000, 7, '7') code from n"
    )
    follow(weir, f"{database.setting}, table: loose")
    weir.run("check")
    assert weir.delivered("p", "f")[-2:] == [
        {"i": 2999, "late": None, "big": 9007199254740993, "code": 7},
        {"i": 3000, "late": "x", "big": 0.1 + 0.2, "code": "7"},
    ]


def test_two_incidents_from_postgresql_into_duckdb_with_kills_on_the_way(weir, postgres, peer):
    postgres.sql(
        "create table orders (id bigint, ts bigint, category_code text, amount "
        "numeric(10, 2), paid timestamptz)"
    )
    rows = """select n, 1767225600 + 600 * n, (array['books', 'garden', 'toys'])[n % 3 + 1],
        20 + n * 13 % 61 + .5, timestamptz '2026-01-01 00:00Z' + n * interval '10 min'
        from generate_series({} * 144, {} * 144 + 143) n"""
    uses = {"categories": "[id, category_code]", "timing": "[id, ts]", "revenue": "[id, amount]"}
    products = {
        name: f"{{inputs: {{orders: {fields}}}, sink: {{duckdb: out/shop.duckdb, table: raw.{name}}}}}"
        for name, fields in uses.items()
    }
    source = "{postgres: '${DATABASE_URL}', table: orders, every: 1ms, cursor: {field: id, start: 0}}"
    weir.write(
        "weir.yaml",
        f"feeds: {{orders: {{source: {source}}}}}\nproducts:\n"
        + "".join(f"  {k}: {v}\n" for k, v in products.items()),
    )

    def mend(incident):
        weir.run("repair", "draft", incident, "-o", f"fix-{incident}.yaml")
        shadow = weir.json("repair", "test", incident, f"fix-{incident}.yaml")
        kill_on_the_way(
            weir, "approve", incident, "--sha256", shadow["sha256"], "--budget", str(shadow["backlog"])
        )
        weir.run("check")
        assert weir.held() == []

    for day in range(10):
        day_rows = f"({rows.format(day, day)}) r(id, ts, code, amount, paid)"
        if day == 7:
            postgres.sql(
                "alter table orders alter category_code type jsonb using "
                "jsonb_build_object('code', category_code)"
            )
            postgres.sql("alter table orders rename category_code to category")
        code = "code" if day < 7 else "jsonb_build_object('code', code)"
        postgres.sql(
            f"insert into orders select id, ts::bigint * {1000 if day == 9 else 1}, "
            f"{code}, amount, paid from {day_rows}"
        )
        if day in (1, 7):
            kill_on_the_way(weir, "check")
        weir.run("check")
        assert weir.held() == {7: ["categories"], 9: ["timing"]}.get(day, [])
        if day in (7, 9):
            mend("1" if day == 7 else "2")

    def read(query):
        return peer("sql_in", weir.folder / "out/shop.duckdb", query)

    right = [
        [n, 1767225600 + 600 * n, ["books", "garden", "toys"][n % 3], f"{20 + n * 13 % 61}.50"]
        for n in range(1440)
    ]
    assert read("select id, category_code from raw.categories") == [[row[0], row[2]] for row in right]
    assert read("select id, ts from raw.timing where ts = epoch(paid)") == [row[:2] for row in right]
    assert read("select id, amount from raw.revenue") == [[row[0], row[3]] for row in right]
    assert [row[1] for row in read("describe raw.revenue")] == [
        "BIGINT",
        "BIGINT",
        "VARCHAR",
        "DECIMAL(10,2)",
        "TIMESTAMP WITH TIME ZONE",
    ]


def deliver_to(weir, sink):
    weir.write(
        "weir.yaml",
        f"feeds: {{orders: {{}}}}\nproducts: {{copy: {{inputs: {{orders: [id]}}, sink: {{{sink}}}}}}}",
    )


def test_a_new_duckdb_table_has_the_types_and_values_of_the_file(weir, peer):
    deliver_to(weir, "duckdb: shop.duckdb, table: copy")
    assert "would get the table copy with the first batch" in weir.run("doctor", status=1).stdout
    assert not (weir.folder / "shop.duckdb").exists()
    peer("write_every_type", weir.folder / "1.parquet", 0, "shelf")
    weir.run("ingest", "orders", "1.parquet")
    got, right = (
        [
            peer(
                "sql_in", weir.folder / "shop.duckdb", f"{query} (select * exclude (took, pair) from {table})"
            )
            for query in ("describe", "select columns(*)::text from")
        ]
        for table in ("copy", f"'{weir.folder}/1.parquet'")
    )
    right[0] = [[name, "TIMESTAMP_MS" if name == "local" else kind, *rest] for name, kind, *rest in right[0]]
    assert got == right  # DuckDB's Parquet reader widens that unit, and Weir keeps it.


@DATABASES
def test_adbc_commits_rows_and_checkpoint_together_and_replaces_by_key(weir, database):
    """PostgreSQL stands in for the servers that Weir knows only through their drivers."""
    driver = PROGRAM.parent / "lib/libadbc_driver_postgresql.so"
    address = f"adbc: {driver}, uri: '{database.address}'" if database.postgres else database.setting
    database.run(
        "create table plain (id integer check (id <> 1020), \"Amount\" integer, note text default 'none')"
    )
    deliver_to(weir, f"{address}, table: plain")
    assert "copy" in ingest(weir, 1).stderr
    assert database.rows("select count(*) from plain") == [[0]]

    shutil.copytree(weir.folder / ".weir", weir.folder / "before")
    database.run(
        "drop table plain; create table plain (id integer, \"Amount\" integer, note text default 'none')"
    )
    weir.run("check")
    shutil.rmtree(weir.folder / ".weir")  # As a crash between the two commits would leave it.
    (weir.folder / "before").rename(weir.folder / ".weir")
    weir.run("check")
    right = [[row["id"], row["amount"], "none"] for row in orders(1)]
    assert database.rows("select * from plain order by id") == right

    deliver_to(weir, f"{address}, table: plain, key: id")
    again = [orders(1)[0] | {"amount": amount} for amount in (8, 9)]
    weir.run("ingest", "orders", weir.write("it's late.jsonl", again))
    assert database.rows("select * from plain order by id") == [[1000, 9, "none"], *right[1:]]


@pytest.mark.parametrize("kind", ["duckdb"])
def test_text_is_converted_and_nothing_is_rounded_or_quoted(weir, database):
    database.run(
        "create table typed (id int, price decimal(6, 2), paid timestamptz, ok boolean, mood enum('a'))"
    )
    deliver_to(weir, f"{database.setting}, table: typed")
    rows = "id,price,paid,ok,mood\n007,1.5,2026-01-05 07:30:00+02,Yes,a\n2.0,,2026-01-05,f,\n"
    weir.run("ingest", "orders", weir.write("1.csv", rows))
    assert database.rows("select id, price, epoch(paid), ok, mood from typed") == [
        [7, "1.50", 1767591000, True, "a"],
        [2, None, 1767571200, False, None],
    ]
    weir.write("2.csv", rows.replace("1.5", "1.505").replace(",a\n", ",hush\n"))
    assert "record 1 does not fit" in weir.run("ingest", "orders", "2.csv", status=2).stderr
    database.run("alter table typed alter price type decimal(6, 3)")
    refused = weir.run("check").stderr
    assert ("Could not convert" in refused, "hush" in refused) == (True, False)


@pytest.mark.parametrize(
    ("name", "refusal"), [("snowflake", "account is empty"), ("bigquery", "no_such_option")]
)
def test_a_warehouses_driver_loads(weir, name, refusal):
    """Each refuses its address, and so calls nobody."""
    [driver] = python_env("drivers").parent.glob(f"lib/*/site-packages/*/libadbc_driver_{name}.so")
    assert f"no ADBC driver '{name}'" in weir.run("scan", f"{name}://x", "--table", "t", status=2).stderr
    weir.env["ADBC_DRIVER_PATH"] = str(weir.folder)
    weir.write(f"{name}.toml", f"[Driver]\nshared = {json.dumps(str(driver))}\n")
    follow(weir, f"adbc: {name}, table: t, options: {{no_such_option: x}}")
    assert refusal in weir.run("doctor", status=1).stdout
