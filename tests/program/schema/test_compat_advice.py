"""The advice of `weir compat` works when it is followed."""

import json

import pytest

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def json_schema(required=(), closed=False, **properties):
    schema = {"type": "object", "properties": {"sku": TEXT, **properties}, "required": ["sku", *required]}
    return "schema.json", schema | ({"additionalProperties": False} if closed else {})


def avro(**fields):
    described = [{"name": name, "type": "string"} | more for name, more in {"sku": {}, **fields}.items()]
    return "avsc", {"type": "record", "name": "Order", "fields": described}


def compare(weir, old, new, mode):
    names = [
        weir.write(f"{stem}.{ending}", json.dumps(schema))
        for stem, (ending, schema) in [("old", old), ("new", new)]
    ]
    return weir.json("compat", *names, "--mode", mode, status=None)


CLOSED, OPEN, WITH_VAT = json_schema(closed=True), json_schema(), json_schema(vat=NUMBER)
CASES = [
    ("BACKWARD", OPEN, WITH_VAT, "Declare it as {}", {"new": json_schema(vat={})}),
    ("BACKWARD", OPEN, WITH_VAT, "false to the old schema", {"old": CLOSED}),
    ("BACKWARD", OPEN, WITH_VAT, "the mode FORWARD", {"mode": "FORWARD"}),
    ("BACKWARD", OPEN, json_schema(["vat"], vat=NUMBER), "Declare it as {}", {"new": json_schema(vat={})}),
    ("BACKWARD", CLOSED, json_schema(["vat"], vat=NUMBER), 'Leave it out of "required".', {"new": WITH_VAT}),
    (
        "FORWARD",
        CLOSED,
        json_schema(closed=True, vat=NUMBER),
        "in the readers' schema first",
        {"old": json_schema(closed=True, vat=NUMBER)},
    ),
    (
        "FORWARD",
        WITH_VAT,
        OPEN,
        "Keep it declared as it is",
        {"new": json_schema(vat=NUMBER | {"deprecated": True})},
    ),
    (
        "FORWARD",
        json_schema(["vat"], vat=NUMBER),
        CLOSED,
        "optional in the readers' schema",
        {"old": WITH_VAT},
    ),
    (
        "BACKWARD",
        WITH_VAT,
        CLOSED,
        "Keep it declared",
        {"new": json_schema(vat=NUMBER | {"deprecated": True})},
    ),
    ("BACKWARD", avro(), avro(vat={}), "Give it a default", {"new": avro(vat={"default": ""})}),
    ("FORWARD", avro(vat={}), avro(), "First give it a default", {"old": avro(vat={"default": ""})}),
    (
        "BACKWARD",
        avro(vat_code={}),
        avro(vatCode={}),
        '"aliases": ["vat_code"]',
        {"new": avro(vatCode={"aliases": ["vat_code"]})},
    ),
    (
        "FULL",
        avro(vat_code={}),
        avro(vatCode={}),
        "the new one with a default",
        {"new": avro(vat_code={}, vatCode={"default": ""})},
    ),
]


@pytest.mark.parametrize(("mode", "old", "new", "advice", "followed"), CASES)
def test_following_it_makes_the_change_compatible(weir, mode, old, new, advice, followed):
    refused = compare(weir, old, new, mode)
    assert not refused["compatible"]
    assert any(
        advice in change["safe_way"] for change in refused["changes"] if change["verdict"] == "incompatible"
    )
    assert compare(weir, **{"old": old, "new": new, "mode": mode} | followed)["compatible"]
