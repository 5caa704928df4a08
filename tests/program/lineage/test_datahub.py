"""Lineage from a stand-in for DataHub, through GraphQL and through the real mcp-server-datahub."""

import os

import pytest
from harness import python_env
from peers import Daemon, Receiver, eventually

from lineage import shop
from lineage.datahub_stand_in import dataset
from lineage.shop import ORDERS, REFERENCE_VERDICTS, STAGED, TABLES


def test_reference_incident_through_the_real_mcp_server_with_every_reply_to_a_write_lost(weir, hub):
    hub.drop_replies = True
    shop.configure(weir, shop.through_datahub(hub, "mcp", write_back=True))
    incident = shop.break_feed(weir)
    assert weir.held() == ["category_sales"]
    assert len(weir.delivered("revenue", "orders")) == 120
    assert shop.verdicts(weir) == REFERENCE_VERDICTS

    proof = shop.prove_repair(weir, incident)
    assert shop.approve(weir, incident, proof)["state"] == "resolved"
    assert weir.delivered("category_sales", "orders")[80:] == shop.orders(3)
    (written,) = hub.incidents.values()
    assert (written["status"]["state"], written["status"]["stage"]) == ("RESOLVED", "FIXED")
    assert written["incidentType"] == "DATA_SCHEMA"
    assert written["resourceUrns"] == [ORDERS, TABLES["category_sales"]]
    assert written["assigneeUrns"] == ["urn:li:corpuser:ana", "urn:li:corpuser:olga"]
    assert proof["sha256"] in written["description"] and "[replayed 40]" in written["description"]


def empty(hub):
    for asset in hub.assets.values():
        asset.reads, asset.columns = [], []


def stale(hub):
    hub.assets[TABLES["revenue"]].age_days = 30


def truncated(hub):
    hub.row_cap = 1


def incomplete(hub):
    hub.assets[STAGED].columns = []


def unreachable(hub):
    hub.down = True


def unbound(hub):
    hub.add(dataset("snowflake", "export"), reads={STAGED: {"c": "cat"}})


@pytest.mark.parametrize(
    ("spoil", "held"),
    [
        (empty, ["category_sales", "revenue", "stock"]),
        (stale, ["category_sales", "revenue"]),
        (truncated, ["category_sales", "revenue", "stock"]),
        (incomplete, ["category_sales", "revenue"]),
        (unreachable, ["category_sales", "revenue", "stock"]),
        (unbound, ["category_sales", "revenue", "stock"]),
    ],
)
def test_bad_lineage_holds_the_products_in_doubt_until_good_lineage_returns(weir, hub, spoil, held):
    spoil(hub)
    shop.configure(weir, shop.through_datahub(hub))
    incident = shop.break_feed(weir)
    assert weir.held() == held
    assert f"its lineage is {spoil.__name__}" in weir.run("incident", "show", incident).stdout
    assert len(weir.delivered("revenue", "orders")) == 80

    hub.assets, hub.down, hub.row_cap = {}, False, 100
    shop.stock_catalog(hub)
    weir.run("lineage", "refresh")
    assert weir.held() == ["category_sales"]
    assert len(weir.delivered("revenue", "orders")) == 120


class McpServerOnHttp(Daemon):
    def command(self):
        return [python_env("datahub") / "mcp-server-datahub-http"]


@pytest.fixture(params=["graphql", "mcp over http"])
def interface(request, hub):
    if request.param == "graphql":
        yield {}
        return
    with McpServerOnHttp() as server:
        settings = {
            "DATAHUB_GMS_URL": hub.url,
            "DATAHUB_TELEMETRY_ENABLED": "false",
            "FASTMCP_CHECK_FOR_UPDATES": "off",
            "DATAHUB_MCP_DOCUMENT_TOOLS_DISABLED": "true",
            "FASTMCP_HOST": "127.0.0.1",
            "FASTMCP_PORT": str(server.port),
        }
        server.start(env=os.environ | settings)
        yield {"mcp": {"url": f"http://127.0.0.1:{server.port}/mcp"}}


def test_45_downstreams_behind_has_more_false(weir, hub, interface):
    """The MCP tool says hasMore: false after 30 rows, and the one path that matters is the 45th."""
    last = hub.assets.pop(TABLES["stock"])
    for n in range(43):
        hub.add(dataset("snowflake", f"copy_{n}"), reads={ORDERS: {"id": "id"}})
    hub.assets[TABLES["stock"]] = last
    last.columns.append((ORDERS, shop.avro_path("category_code"), TABLES["stock"], "shelf"))
    shop.configure(weir, shop.through_datahub(hub, page_size=30, **interface))
    shop.break_feed(weir)
    assert weir.held() == ["category_sales", "stock"]
    assert shop.verdicts(weir)["stock"] == "affected"

    hub.row_cap = 30
    weir.run("lineage", "refresh")
    assert weir.held() == ["category_sales", "revenue", "stock"]
    assert "DataHub counts 45 but returned 30" in weir.run("impact", "orders", "category_code").stdout


def test_a_snapshot_that_ages_while_a_repair_waits_holds_nobody_new(weir, hub):
    shop.configure(weir, shop.through_datahub(hub) | {"refresh": "0s", "max_snapshot_age": "3s"})
    incident = shop.break_feed(weir)
    weir.run("lineage", "refresh")
    proof = shop.prove_repair(weir, incident)
    eventually(lambda: weir.json("outside")["sources"][0]["state"] == "stale")
    assert weir.held() == ["category_sales"]
    assert shop.approve(weir, incident, proof)["replayed"] == 40


def test_owners_from_the_catalog_get_the_alert(weir, hub):
    with Receiver() as hook:
        shop.configure(weir, shop.through_datahub(hub), alerts=[{"webhook": hook.url + "/alerts"}])
        shop.break_feed(weir)
    (alert,) = map(str, hook.bodies("/alerts"))
    assert "ana@example.com" in alert and "raj@example.com" not in alert


def test_doctor_finds_a_binding_that_the_catalog_does_not_know(weir, hub):
    lineage = shop.through_datahub(hub)
    lineage["products"]["stock"] = dataset("snowflake", "stok")
    shop.configure(weir, lineage)
    assert "stok,PROD), to which stock is bound" in weir.run("doctor", status=1).stdout


def test_an_edit_of_the_bindings_releases_nothing_until_a_person_confirms_it(weir, hub):
    unbound(hub)
    lineage = shop.through_datahub(hub)
    shop.configure(weir, lineage)
    incident = shop.break_feed(weir)
    shop.configure(weir, lineage | {"ignore": dataset("snowflake", "export")})
    weir.run("reconcile")
    assert len(weir.held()) == 3
    assert weir.json("lineage", "confirm")["cleared"] == ["revenue", "stock"]
    assert weir.held() == ["category_sales"]
    assert "lineage_confirmed" in shop.incident_text(weir, incident)


def test_columns_are_followed_through_jobs_and_into_charts(weir, hub):
    flow = "urn:li:dataFlow:(airflow,nightly,prod)"
    job = hub.add(f"urn:li:dataJob:({flow},load)", reads={ORDERS: {}})
    hub.add(TABLES["stock"], ["item"], reads={job: {}})
    hub.assets[job].columns = [(ORDERS, "sku", TABLES["stock"], "item")]
    chart = hub.add("urn:li:chart:(looker,7)", reads={STAGED: {"x": "amt"}})
    hub.assets[TABLES["revenue"]].removed = True
    lineage = shop.through_datahub(hub)
    lineage["products"] |= {"revenue": chart, "stock": hub.add(flow)}
    shop.configure(weir, lineage)
    assert shop.verdicts(weir) == REFERENCE_VERDICTS
    assert shop.verdicts(weir, "amount") == dict.fromkeys(TABLES, "affected") | {"stock": "unaffected"}
    assert shop.verdicts(weir, "sku") == dict.fromkeys(TABLES, "unaffected") | {"stock": "affected"}


def test_a_column_of_unnamed_origin_a_wrong_urn_and_a_wrong_token_are_doubts(weir, hub):
    hub.assets[TABLES["stock"]].columns.insert(0, (None, None, TABLES["stock"], "derived"))
    lineage = shop.through_datahub(hub)
    shop.configure(weir, lineage)
    assert shop.verdicts(weir) == REFERENCE_VERDICTS | {"stock": "incomplete"}
    shop.configure(weir, lineage | {"feeds": {"orders": dataset("kafka", "Orders")}})
    assert set(shop.verdicts(weir).values()) == {"empty"}
    shop.configure(weir, shop.through_datahub(hub, token="wrong"))
    assert "check lineage.datahub.token" in weir.run("lineage", "refresh", status=1).stdout


def test_impact_shows_paths_and_owners_as_text_and_mermaid(weir, hub):
    hub.assets[STAGED].columns[0] = (ORDERS, "category_code", STAGED, 'c"] --> <x>')
    hub.assets[STAGED].fields[0] = 'c"] --> <x>'
    hub.assets[TABLES["category_sales"]].columns[0] = (
        STAGED,
        'c"] --> <x>',
        TABLES["category_sales"],
        "category",
    )
    shop.configure(weir, shop.through_datahub(hub))
    text = weir.run("impact", "orders", "category_code").stdout
    assert "ana@example.com" in text and "snowflake stg_orders" in text
    diagram = weir.run("impact", "orders", "category_code", "--format", "mermaid").stdout
    assert diagram.startswith("flowchart LR") and diagram.count("-->") == 3 and "<x>" not in diagram
    assert "orders" in weir.run("impact", "order", "id", status=2).stderr


@pytest.mark.parametrize("page_size", [1, 100])
def test_the_queries_that_made_the_edges_are_no_consumers(weir, hub, page_size):
    for asset in hub.assets.values():
        asset.query = "select 1"
    shop.configure(weir, shop.through_datahub(hub, page_size=page_size))
    assert shop.verdicts(weir) == REFERENCE_VERDICTS


def test_a_column_without_an_edge_is_of_unknown_origin_until_a_link_describes_it(weir, hub):
    customers = dataset("kafka", "customers")
    stock = hub.assets[TABLES["stock"]]
    stock.fields.append("region")
    stock.columns.append((customers, "region", TABLES["stock"], "region"))
    lineage = shop.through_datahub(hub)
    shop.configure(weir, lineage)
    assert shop.verdicts(weir) == REFERENCE_VERDICTS

    stock.fields.append("shelf")
    weir.run("lineage", "refresh")
    assert shop.verdicts(weir) == REFERENCE_VERDICTS | {"stock": "incomplete"}
    for sources, verdict in [([], "unaffected"), (["category_code"], "affected")]:
        link = {"from": ORDERS, "to": TABLES["stock"], "columns": {"shelf": sources}}
        shop.configure(weir, lineage | {"links": [link]})
        assert shop.verdicts(weir)["stock"] == verdict


def test_a_server_that_is_too_old_is_called_so(weir, hub):
    hub.has_ghosts = False
    shop.configure(weir, shop.through_datahub(hub))
    assert "newer than 0.14.1" in weir.run("lineage", "refresh", status=1).stdout


@pytest.mark.parametrize("kept_as", ["query", "view"])
@pytest.mark.parametrize(
    ("sql", "verdict"),
    [
        ("select amt as total from stg where amt > 0", "unaffected"),
        ("select amt as total from stg where CAT = 'books'", "affected"),
        ('select s.amt total from stg s join shelves h on s."cat" = h.code', "affected"),
        ("select sum(amt) as total from stg group by cat", "affected"),
        (
            "with a as (select cat as kind, amt from stg) select amt as total from a where kind = 'x'",
            "affected",
        ),
    ],
)
def test_a_column_that_only_filters_or_joins_has_no_edge_and_counts_all_the_same(
    weir, hub, kept_as, sql, verdict
):
    setattr(hub.assets[TABLES["revenue"]], kept_as, sql)
    hub.assets[STAGED].query = "select category_code as cat, amount as amt from orders where (amount > 0)"
    shop.configure(weir, shop.through_datahub(hub))
    assert shop.verdicts(weir) == REFERENCE_VERDICTS | {"revenue": verdict}
