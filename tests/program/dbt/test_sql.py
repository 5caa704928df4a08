"""Which columns a query uses. DuckDB, run on changed data, checks that no expectation leaves one out."""

import pytest
from manifests import configure, verdicts, write_manifest

PEER = ("../formats/columnar_peers.py", "columnar")
FIELDS = ["id", "buyer", "price", "kind", "tags", "doc.a", "doc.b"]
ALL = " ".join(FIELDS)

QUERIES = [
    ("select count(*) from {orders}", ""),
    ("select ID, o.Price * 2 as twice from {orders} o order by kind", "id price"),
    ("select id from {orders} where kind = 'k1'", "id kind"),
    ("select id from {orders} order by price desc limit 3", "id price"),
    ("select sum(price) as kind from {orders} group by buyer order by kind limit 2", "price buyer"),
    ("select count(*) as n from (select kind, sum(price) from {orders} group by 1)", "kind price"),
    ("select n from (select kind, max(price) as top, count(*) as n from {orders} group by all)", "kind"),
    ("select kind from {orders} group by rollup (kind, buyer) having sum(price) > 20", "kind buyer price"),
    ("select count(*) filter (where price > 9) as n from {orders}", "price"),
    ("select region from {orders} o join {customers} c on c.key = o.buyer", "buyer"),
    (
        "select region from {orders} join (select key as buyer, region from {customers}) using (buyer)",
        "buyer",
    ),
    ("select region from {customers} natural join (select buyer as key from {orders})", "buyer"),
    ("select c.key from ({customers} c join {orders} o on o.id = c.key)", "id"),
    (
        "select key from {customers} c where exists (select * from {orders} where "
        "buyer = c.key and price > 25)",
        "buyer price",
    ),
    ("select key from {customers} where key in (select id from {orders})", "id"),
    ("select (select max(price) from {orders} where buyer = key) as top from {customers}", "price buyer"),
    (
        "select key, p from {customers} c, lateral (select price p, kind from {orders} where id = c.key) l",
        "price id",
    ),
    ("select id from (select id, rank() over (order by price) as place from {orders})", "id"),
    (
        "select sum(id) over w as s from {orders} window w as (partition by kind order by price)",
        "id kind price",
    ),
    ("select id, rank() over (order by price) as r from {orders} qualify r = 1", "id price"),
    ("select count(*) as n from (select distinct kind, buyer from {orders})", "kind buyer"),
    ("select distinct on (kind) id from {orders} order by kind, price", "id kind price"),
    (
        "with idle as (select * from {orders} where price > 1), b as (select * from "
        "{orders}) select id from b",
        "id",
    ),
    ("with orders as (select id, price as kind from {orders}) select kind from orders", "price"),
    ("with a (x, y) as (select id, price from {orders}) select y from a", "price"),
    (
        "with recursive r as (select id as x, price as y, 0 as n from {orders} union all "
        "select y, x, n + 1 from r where n < 1) select x from r",
        "id price",
    ),
    (
        "select x from (select id as x, kind from {orders} union all select price, kind from {orders})",
        "id price",
    ),
    (
        "select x from (select id as x, kind from {orders} union select price, kind from {orders})",
        "id price kind",
    ),
    (
        "select x from (select id as x, price y from {orders} union all by name "
        "select buyer y, id x from {orders})",
        "id",
    ),
    ("select key from {customers} except select id from {orders}", "id"),
    ("select * exclude (price, doc) from {orders}", "id buyer kind tags"),
    ("select price from (select * replace (id + 1 as price) from {orders})", "id"),
    ("select cost from (select * rename (price as cost) from {orders})", "price"),
    ("select o.* from (select id, kind from {orders}) o, {customers}", "id kind"),
    ("select b from (select price + 1 as a, a * 2 as b from {orders})", "price"),
    ("select doc ->> 'a' as a from {orders}", "doc.a"),
    ("select json_extract(d, '$.b') as b from (select doc::json as d from {orders})", "doc.b"),
    ("select o.doc.a from {orders} o where doc['b'] is not null", "doc.a doc.b"),
    ("select coalesce(doc -> 'a', '0') as a from {orders}", "doc.a"),
    ("select doc::text as whole from {orders}", "doc.a doc.b"),
    ("select id from {orders}, unnest(tags) as t(tag)", "id tags"),
    ("select id from (select id, unnest(tags) as tag from {orders})", "id tags"),
    ("select list_transform(tags, lambda x: x + price) as l from {orders}", "tags price"),
    ("select to_json(o) as j from {orders} o", ALL),
    ("select max(columns('pr.*')) from {orders}", ALL),
    (
        "select * from (select buyer, kind, price from {orders}) pivot (sum(price) for kind in ('k0', 'k1'))",
        "buyer kind price",
    ),
    ("from {orders} select price", "price"),
    ("select l.p from {orders} o, lateral (select o.price + 1 as p) l", "price"),
    ("select count(*) as n from (select * from {orders} group by all)", ALL),
    ("select kind from main.orders", "kind"),
]


def users(weir):
    found = {field: verdicts(weir, field) for field in FIELDS}
    assert not any("unknown" in by_model.values() for by_model in found.values()), found
    return lambda model: {field for field in FIELDS if found[field][model] != "unaffected"}


def test_each_query_uses_just_these_columns(weir, peer):
    write_manifest(weir, {f"m{n}": sql for n, (sql, _) in enumerate(QUERIES)})
    configure(weir)
    used = users(weir)
    assert {sql: used(f"m{n}") for n, (sql, _) in enumerate(QUERIES)} == {
        sql: set(its.split()) for sql, its in QUERIES
    }

    def answers(changed):
        n = {
            field.split(".")[-1]: "(range * range + 1) // 3" if field == changed else "range"
            for field in FIELDS
        }
        rows = """select {id} id, {buyer} % 4 buyer, {price} * 7 % 31 price, 'k' || {kind} % 3 kind,
            range({tags} % 3) tags, {{'a': {a} % 5, 'b': nullif({b} % 2, 0)}}::json doc from range(20)"""
        path = weir.folder / f"{changed}.db"
        peer("sql_in", path, f"create table orders as {rows.format(**n)}")
        peer(
            "sql_in", path, "create table customers as select range as key, 'r' || range region from range(4)"
        )
        queries = [
            sql.replace("{orders}", "main.orders").replace("{customers}", "customers") for sql, _ in QUERIES
        ]
        return [sorted(map(str, rows)) for rows in peer("each_sql_in", path, queries)]

    clean = answers("none")
    for field in FIELDS:
        differing = [
            its for (_, its), one, other in zip(QUERIES, clean, answers(field), strict=True) if one != other
        ]
        assert differing and all(field in its.split() for its in differing), field


@pytest.mark.parametrize(
    ("adapter", "queries"),
    [
        (
            "postgres",
            [
                ("select doc #>> '{a,x}' as a from {orders}", "doc.a"),
                ("select (doc::jsonb -> 'b' ->> 0)::int as b from {orders}", "doc.b"),
                ("select id from (select id, jsonb_array_elements(tags) as t from {orders}) x", "id tags"),
                ("select t.value from {orders} o cross join lateral jsonb_each(o.doc -> 'a') t", "doc.a"),
                ("select percentile_cont(0.5) within group (order by price) as m from {orders}", "price"),
                ("select string_agg(kind, ',' order by id) as l from {orders}", "kind id"),
            ],
        ),
        (
            "snowflake",
            [
                ("select doc:a.x::string as a from {orders}", "doc.a"),
                ("select f.value:x as x from {orders}, lateral flatten(input => tags) f", "tags"),
                (
                    "select datediff(day, id, price) as d from (select id, price, kind from {orders})",
                    "id price",
                ),
                ("select object_construct(*) as o from {orders}", ALL),
                ("select $2 as second from (select id, price from {orders})", "id price"),
            ],
        ),
        (
            "bigquery",
            [
                ("select * except (price, doc, tags) from {orders}", "id buyer kind"),
                ("select json_value(doc, '$.a') as a from {orders}", "doc.a"),
                ("select t.x from {orders} o, o.tags t", "tags"),
                ("select (select sum(t) from unnest(tags) t) as s from {orders}", "tags"),
                ("select struct(id, price as p) as s from {orders}", "id price"),
            ],
        ),
        ("databricks", [("select t from {orders} lateral view explode(tags) x as t", "tags")]),
    ],
)
def test_other_dialects(weir, adapter, queries):
    write_manifest(weir, {f"m{n}": sql for n, (sql, _) in enumerate(queries)}, adapter)
    configure(weir)
    used = users(weir)
    assert {sql: used(f"m{n}") for n, (sql, _) in enumerate(queries)} == {
        sql: set(its.split()) for sql, its in queries
    }


def test_what_cannot_be_followed_is_unknown_and_says_why(weir):
    models = {
        "staged": "select id, price from {orders}",
        "python": ("def model(dbt): return {staged}", {"language": "python"}),
        "broken": "select id from {staged} where (",
        "lost": "select nothing from {staged}",
        "by_macro": "select 1 as one -- {staged}",
        "below": "select 1 as one from {broken}",
    }
    write_manifest(weir, models)
    configure(weir)
    reasons = {
        one["name"]: one["reason"]
        for one in weir.json("impact", "orders", "price")["products"]
        if one["doubt"]
    }
    for model, why in [
        ("python", "it is a Python model"),
        ("broken", "cannot be parsed at line 1"),
        ("lost", "reads nothing, which none of its inputs has"),
        ("by_macro", "a macro or a function does"),
        ("below", "broken reads staged, but"),
    ]:
        assert why in reasons.pop(model)
    assert set(verdicts(weir, "kind").values()) == {"unaffected"}

    link = '  links: [{from: "dbt:model.shop.staged", to: "dbt:model.shop.python", columns: {n: id}}]\n'
    weir.write("weir.yaml", (weir.folder / "weir.yaml").read_text() + link)
    assert (verdicts(weir, "price")["python"], verdicts(weir, "id")["python"]) == ("unaffected", "affected")


def test_an_incremental_model_uses_what_only_later_runs_read(weir):
    template = (
        "select id, kind from x {% if is_incremental() %} where price > (select "
        "max(id) from {{ this }}) {% endif %}"
    )
    models = {
        "first_run": (
            "select id, kind, buyer from {orders}",
            {"materialized": "incremental", "raw_code": template},
        ),
        "keyed": ("select id, kind as k from {orders}", {"materialized": "incremental", "unique_key": ["k"]}),
        "counts": "select count(*) as n from {first_run}, {keyed}",
    }
    write_manifest(weir, models)
    configure(weir)
    assert {field: list(verdicts(weir, field).values()) for field in ("price", "id", "kind", "buyer")} == {
        "price": ["affected", "affected", "unaffected"],
        "id": ["affected", "affected", "passes"],
        "kind": ["affected", "passes", "affected"],
        "buyer": ["unaffected", "passes", "unaffected"],
    }


def test_a_field_is_followed_under_the_name_that_its_loader_gave_it(weir):
    columns = {
        "snake": "order_id",
        "flat": "doc__a",
        "wrapped": "_airbyte_data ->> 'price'",
        "mapped": "cost",
        "whole": "line ->> 'kind'",
    }
    write_manifest(
        weir,
        {"staged": "select * from {orders}"}
        | {name: f"select {sql} as x from {{staged}}" for name, sql in columns.items()},
    )

    def held(field):
        return [name for name, verdict in verdicts(weir, field).items() if verdict == "affected"]

    configure(weir)
    assert [held(field) for field in ("orderId", "doc.a", "price", "id")] == [
        ["snake"],
        ["flat"],
        ["wrapped"],
        [],
    ]
    configure(
        weir,
        "load: {inputs: {orders: '*'}, sink: {duckdb: db, table: orders, columns: "
        "{cost: doc.b}, record_column: line}}",
    )
    assert [held(field) for field in ("doc.b", "kind", "doc.a")] == [["mapped"], ["whole"], []]
