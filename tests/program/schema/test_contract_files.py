"""The standard's examples, exported contracts, and the producer's check."""

import json
import subprocess

import jsonschema
import pytest
import yaml
from harness import python_env, shared

CONFIG = """
    feeds:
      orders: {owner: shop@example.com, sensitive: [customer.tier], deprecated: [note]}
      rates: {}
    products:
      sales:
        owner: analytics@example.com
        inputs: {orders: [amount, note, "items[].sku"], rates: [rate]}
    """


def order(day, n):
    return {
        "id": day * 1000 + n,
        "amount": n + 0.25,
        "at": f"2026-01-{day:02}T10:{n % 60:02}:00Z",
        "state": ["no", "on", "1: [a]"][n % 3],
        "note": None if n % 2 else f"text {n}",
        "customer": {"tier": ["gold-tier", "lead-tier"][n % 2]},
        "items": [{"sku": f"s{n}", "tags": ["a"]}],
        "odd.key": n % 2 == 0,
    } | ({"coupon": n} if n % 5 == 0 else {})


@pytest.fixture
def weir(weir):
    weir.write("weir.yaml", CONFIG)
    for day in range(1, 11):
        weir.write(f"orders/2026-01-{day:02}.jsonl", [order(day, n) for n in range(90)])
        rows = "".join(f"{13 + n % 15}/01/2026,{n}.5,{'' if n % 2 else n},00{n}\n" for n in range(30))
        weir.write(f"rates/2026-01-{day:02}.csv", "day,rate,gap,code\n" + rows)
    weir.run("learn", "orders", "orders")
    weir.run("learn", "rates", "rates")
    return weir


def export_all(weir):
    exports = {"orders.yaml": ["orders"], "rates.yaml": ["rates"], "needs.yaml": ["--product", "sales"]}
    for name, arguments in exports.items():
        weir.run("contract", "export", *arguments, "-o", name)
        assert yaml.safe_load((weir.folder / name).read_text()) == weir.json("contract", "export", *arguments)
    return [weir.folder / name for name in exports]


def test_the_standards_examples_load(weir):
    examples = sorted(shared("specs/odcs/examples").rglob("*.yaml"))
    assert examples
    for path in examples:
        described = weir.json("contract", "show", path)["objects"]
        objects = yaml.safe_load(path.read_text()).get("schema") or [{"name": ""}]
        assert [each["object"] for each in described] == [each["name"] for each in objects]
        assert "no such key" not in json.dumps(described), path


def test_exports_pass_the_standards_json_schema(weir):
    standard = json.loads(shared("specs/odcs/odcs-json-schema-v3.1.0.json").read_text())
    for path in export_all(weir):
        jsonschema.validate(yaml.safe_load(path.read_text()), standard)


def test_exports_pass_datacontract_lint(weir):
    def lint(path):
        return subprocess.run(
            [python_env("contract") / "datacontract", "lint", path], capture_output=True, text=True
        )

    paths = export_all(weir)
    for path in paths:
        done = lint(path)
        assert done.returncode == 0, done.stdout + done.stderr
    paths[0].write_text(paths[0].read_text().replace("logicalType: integer", "logicalType: whole"))
    assert lint(paths[0]).returncode != 0


def test_the_data_keeps_the_contract_that_was_learned_from_it(weir):
    orders, rates, _ = export_all(weir)
    for path in (orders, rates):
        report = weir.json("contract", "check", path, path.stem, "--fail-on", "info")
        assert (report["findings"], report["unenforced"]) == ([], [])
    assert "gold-tier" not in orders.read_text()

    def summary(path):
        properties = yaml.safe_load(path.read_text())["schema"][0]["properties"]
        return {each["name"]: each["logicalType"] + "!" * each.get("required", False) for each in properties}

    assert summary(rates) == {"day": "date!", "rate": "number!", "gap": "integer", "code": "string!"}
    assert summary(orders) == {
        "id": "integer!",
        "amount": "number!",
        "at": "timestamp!",
        "state": "string!",
        "note": "string",
        "customer": "object!",
        "items": "array!",
        "odd.key": "boolean!",
        "coupon": "integer",
    }


def test_the_exported_json_schema_takes_the_data_and_refuses_a_change(weir):
    schema = json.loads(weir.run("contract", "export", "orders", "--format", "json-schema").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    assert all(validator.is_valid(order(1, n)) for n in range(90))
    assert not validator.is_valid(order(1, 1) | {"items": [{"tags": []}]})
    assert schema["properties"]["note"]["deprecated"] is True


def test_a_producer_checks_its_change_against_a_consumers_needs(weir):
    weir.run("contract", "export", "orders", "--product", "sales", "-o", "needs.yaml")
    (weir.folder / "weir.yaml").unlink()

    def broken_by(name, content):
        done = weir.run(
            "contract", "check", "needs.yaml", weir.write(name, content), "--format", "json", status=None
        )
        fields = [f["field"] for f in json.loads(done.stdout)["findings"] if f["severity"] == "breaking"]
        assert done.returncode == bool(fields)
        return fields

    def without(key):
        return [{name: value for name, value in order(1, 1).items() if name != key}]

    assert broken_by("a.jsonl", without("state")) == []
    assert broken_by("a.jsonl", without("note")) == ["note"]
    assert broken_by("a.jsonl", "") == [None]
    proto = """
        syntax = "proto3";
        message Order { %s amount = 1; string note = 2; repeated Item items = 3; }
        message Item { string %s = 1; }
        """
    assert broken_by("a.proto", proto % ("double", "sku")) == []
    assert broken_by("a.proto", proto % ("string", "code")) == ["amount", "items[].sku"]
