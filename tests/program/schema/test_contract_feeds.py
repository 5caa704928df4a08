"""A declared contract on a live feed."""

import pytest

CONFIG = """
    feeds:
      orders: {contract: orders.yaml}
    products:
      mailing:
        inputs: {orders: [id, email]}
        sink: {directory: out/mailing, format: jsonl}
      stock:
        inputs: {orders: [id, items, state]}
        sink: {directory: out/stock, format: jsonl}
    """
CONTRACT = """
    apiVersion: v3.1.0
    kind: DataContract
    schema:
      - name: orders
        properties:
          - {name: id, logicalType: integer, primaryKey: true, required: true}
          - {name: email, logicalType: string, logicalTypeOptions: {format: email}, classification: secret}
          - name: state
            logicalType: string
            quality:
              - {metric: invalidValues, arguments: {validValues: [new]}, mustBeLessThan: 10, unit: percent}
              - {metric: missingValues, mustBe: 0, severity: warning}
              - {type: sql, query: select 1, mustBe: 1}
          - {name: at, logicalType: timestamp}
          - name: items
            logicalType: array
            logicalTypeOptions: {uniqueItems: true}
            items:
              properties:
                - {name: count, logicalType: integer, required: true, logicalTypeOptions: {minimum: 1}}
    team: [{username: producer@example.com, role: owner}]
    slaProperties:
      - {property: frequency, value: 1, unit: d}
      - {property: latency, value: 3, unit: d, element: orders.at}
    """


def orders(day=1, **changes):
    """Twenty records. `changes` replace fields of the third."""
    made = [
        {
            "id": day * 100 + n,
            "email": f"u{n}@example.com",
            "state": "new",
            "at": f"2026-01-{day:02}T10:00:00Z",
            "items": [{"count": 1}],
        }
        for n in range(20)
    ]
    made[2] |= changes
    return made


def ingest(weir, day, records, status):
    report = weir.json(
        "ingest", "orders", weir.write(f"orders-2026-01-{day:02}.jsonl", records), status=status
    )
    return [finding for finding in report["findings"] if finding["severity"] != "info"]


@pytest.fixture
def weir(weir):
    weir.write("weir.yaml", CONFIG)
    weir.write("orders.yaml", CONTRACT)
    return weir


@pytest.mark.parametrize(
    ("changes", "field", "held"),
    [
        ({"email": "nobody-at-home"}, "email", ["mailing"]),
        ({"items": [{"count": 1}, {"count": 0}]}, "items[].count", ["stock"]),
        ({"items": [{"count": 1}, {}]}, "items[].count", ["stock"]),
        ({"items": [{"count": 1}, {"count": 1}]}, "items", ["stock"]),
        ({"id": None}, "id", ["mailing", "stock"]),
        ({"id": 100}, "id", ["mailing", "stock"]),
    ],
)
def test_the_first_batch_is_held_to_the_contract(weir, changes, field, held):
    (finding,) = ingest(weir, 1, orders(**changes), status=1)
    assert (finding["kind"], finding["field"], finding["line"]) == ("rule_violated", field, 3)
    assert weir.held() == held
    assert [weir.delivered(product, "orders") for product in held] == [[] for _ in held]
    assert "nobody-at-home" not in str(finding)


def test_what_is_not_enforced_is_said_once(weir):
    for day, expected in [(1, 1), (2, 0)]:
        report = weir.json("ingest", "orders", weir.write(f"orders-2026-01-0{day}.jsonl", orders(day)))
        assert (
            sum("does not enforce 1 clause" in finding["message"] for finding in report["findings"])
            == expected
        )
    text = weir.run("contract", "show", "orders").stdout
    assert "owned by producer@example.com" in text
    assert "line 14: a quality rule of `state`: it queries a store" in text


def test_quality_rules_keep_their_thresholds_and_severities(weir):
    assert ingest(weir, 1, orders(1, state="lost"), status=0) == []
    assert ("warning", "0") in [
        (f["severity"], f["expected"]) for f in ingest(weir, 2, orders(2, state=None), status=0)
    ]
    records = orders(3, state="lost")
    records[5]["state"] = "lost"
    assert "10%" in [finding["observed"] for finding in ingest(weir, 3, records, status=1)]


def test_freshness_comes_from_the_contract(weir):
    (finding,) = ingest(weir, 9, orders(1), status=0)
    assert (finding["kind"], finding["field"], finding["severity"]) == ("stale", "at", "warning")
    assert weir.json("feed", "show", "orders")["baseline"]["every"] == "1d"


def test_a_rename_is_one_finding_and_its_repair_keeps_the_contract(weir):
    ingest(weir, 1, orders(1), status=0)
    renamed = [
        {("status" if key == "state" else key): value for key, value in record.items()}
        for record in orders(2)
    ]
    assert [finding["kind"] for finding in ingest(weir, 2, renamed, status=1)] == ["field_renamed"]
    incident = weir.json("status")["incidents"][0]["id"]
    weir.run("repair", "draft", incident, "-o", "repair.yaml")
    assert weir.json("repair", "test", incident, "repair.yaml")["passed"]


def test_an_accepted_breach_warns_until_the_contract_is_edited(weir):
    ingest(weir, 1, orders(1, email="none"), status=1)
    weir.run("accept", weir.json("status")["incidents"][0]["id"], "--reason", "guests have no address")
    assert [finding["severity"] for finding in ingest(weir, 2, orders(2, email="none"), status=0)] == [
        "warning"
    ]
    assert len(weir.delivered("mailing", "orders")) == 40
    weir.write("orders.yaml", CONTRACT + "version: 2.0.0\n")
    ingest(weir, 3, orders(3, email="none"), status=1)


def test_a_contract_that_does_not_load_stops_the_configuration(weir):
    weir.write("orders.yaml", CONTRACT.replace("minimum: 1", "minimum: one"))
    assert "orders.yaml:21" in weir.run("status", status=2).stderr


VERSION_3_2 = """
    apiVersion: v3.2.0
    kind: DataContract
    schema:
      - name: orders
        properties:
          - name: state
            logicalType: string
            enum: [{value: new, label: New}, {value: paid}]
            deprecated: false
          - name: stock
            logicalType: map
            map: {key: {logicalType: string}, value: {logicalType: integer, required: true}}
          - {name: embedding, logicalType: vector, logicalTypeOptions: {dimensions: 2}}
    """


@pytest.mark.parametrize(
    ("changes", "fields"),
    [
        ({"state": "paid", "stock": {}}, []),
        ({"state": "lost"}, ["state"]),
        ({"stock": {"a": 1, "b": "many"}}, ["stock{}"]),
        ({"stock": {"a": None}}, ["stock{}"]),
        ({"embedding": [0.5]}, ["embedding"]),
    ],
)
def test_enums_maps_and_vectors_are_enforced(weir, changes, fields):
    weir.write("orders.yaml", VERSION_3_2)
    records = [order | {"stock": {"a": 1}, "embedding": [0.5, 1.5]} for order in orders()]
    records[2] |= changes
    findings = ingest(weir, 1, records, status=None)
    assert [(finding["field"], finding["line"]) for finding in findings] == [(field, 3) for field in fields]
    assert "no such key" not in weir.run("findings").stdout
