import json
import socket
from xml.etree import ElementTree

import pytest
from schema.stand_in_registry import StandInRegistry

CONFIG = """
    feeds:
      orders: {%s}
      customers: {}
    products:
      category_sales:
        owner: analytics@example.com
        inputs: {orders: [%s], customers: [id]}
      revenue:
        owner: finance@example.com
        inputs: {orders: [amount]}
    """
AMOUNT = {"name": "amount", "type": "int"}
CODE = {"name": "category_code", "type": "string", "default": ""}


def order(*fields):
    return json.dumps({"type": "record", "name": "Order", "fields": fields})


def hits(change):
    return [(product["name"], product["owner"]) for product in change["products"]]


@pytest.fixture
def registry():
    with StandInRegistry() as running:
        yield running


def test_says_who_fails_to_read_what_and_leaves_no_state(weir):
    old = weir.write("old.avsc", order(AMOUNT))
    new = weir.write("new.avsc", order(AMOUNT, {"name": "currency", "type": "string"}))
    text = weir.run("compat", old, new, "--mode", "BACKWARD", status=1).stdout
    assert "`currency` was added" in text
    assert "Readers on the new schema can't read data written with the old one" in text
    assert "Safe way: Give it a default" in text
    assert weir.json("compat", old, new, "--fail-on", "never")["compatible"] is False
    assert weir.json("compat", old, new, "--mode", "FORWARD")["compatible"] is True
    assert sorted(path.name for path in weir.folder.iterdir()) == [new, old]


def test_a_hazard_names_only_the_products_that_it_hits(weir):
    weir.write("weir.yaml", CONFIG % ("", "category_code"))
    old = weir.write("old.avsc", order(AMOUNT, CODE))
    new = weir.write("new.avsc", order(AMOUNT | {"type": "long"}, CODE | {"name": "category"}))
    report = weir.json("compat", old, new)
    assert report["schemas"][0]["feeds"] == ["orders"]
    assert {change["kind"]: hits(change) for change in report["changes"]} == {
        "number_widened": [("revenue", "finance@example.com")],
        "rename_hidden": [("category_sales", "analytics@example.com")],
    }
    assert (
        "Hits: revenue (finance@example.com)"
        in weir.run("compat", old, new, "--fail-on", "warning", status=1).stdout
    )
    assert [hits(change) for change in weir.json("compat", old, new, "--feed", "customers")["changes"]] == [
        [],
        [],
    ]


def test_a_deprecated_field_may_go_once_nobody_uses_it(weir):
    old, new = weir.write("old.avsc", order(AMOUNT, CODE)), weir.write("new.avsc", order(AMOUNT))
    deprecated = "deprecated: {category_code: use category.code}"
    weir.write("weir.yaml", CONFIG % (deprecated, "category_code"))
    assert "category_sales (analytics@example.com)  use category.code" in weir.run("deprecated").stdout
    refusal = weir.json("compat", old, new, "--mode", "NONE", status=1)["changes"][0]
    assert (refusal["kind"], hits(refusal)) == (
        "deprecated_in_use",
        [("category_sales", "analytics@example.com")],
    )

    weir.write("weir.yaml", CONFIG % (deprecated, "category.code"))
    assert weir.json("deprecated")["deprecated"][0]["removable"] is True
    assert weir.json("compat", old, new, "--mode", "FULL")["compatible"] is True


def test_a_product_with_unknown_fields_keeps_a_field_that_the_schema_deprecates(weir):
    weir.write("weir.yaml", "feeds: {orders: {}}\nproducts: {report: {inputs: {orders: null}}}")
    message = 'syntax = "proto3"; message Order { int32 id = 1; %s }'
    old = weir.write("old.proto", message % "string code = 2 [deprecated = true];")
    new = weir.write("new.proto", message % "reserved 2;")
    text = weir.run("compat", old, new, status=1).stdout
    assert "report (no owner; its fields are unknown)" in text
    assert "zero and unset can't be told apart for `id`" in text


def test_reports_for_ci_keep_names_as_text(weir):
    old = weir.write("old.avsc", order(AMOUNT))
    new = weir.write("new.avsc", order(AMOUNT | {"type": "long"}, {"name": "<b>\n::error::x", "type": "int"}))
    suite = ElementTree.fromstring(weir.run("compat", old, new, "--format", "junit", status=1).stdout)
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    lines = weir.run("compat", old, new, "--format", "github", status=1).stdout.splitlines()
    assert [line.split(",")[0] for line in lines] == ["::error file=new.avsc", "::warning file=new.avsc"]


def test_undecided_is_not_a_pass(weir):
    old = weir.write("old.json", '{"type": "string", "pattern": "^[a-z]+$"}')
    new = weir.write("new.json", '{"type": "string", "pattern": "^[a-z0-9]+$"}')
    report = weir.json("compat", old, new, status=1)
    assert (report["compatible"], report["verdict"]) == (None, "undecided")


@pytest.mark.parametrize(
    ("main", "text", "part", "part_text"),
    [
        (
            "a.avsc",
            order({"name": "at", "type": "geo.Place"}),
            "Place.avsc",
            '{"type": "record", "name": "geo.Place", "fields": [{"name": "zip", "type": "%s"}]}',
        ),
        (
            "a.proto",
            'syntax = "proto3"; import "geo/place.proto"; message Order { Place at = 1; }',
            "geo/place.proto",
            'syntax = "proto3"; message Place { %s zip = 1; }',
        ),
        (
            "a.json",
            '{"properties": {"at": {"$ref": "geo/place.json#/$defs/place"}}}',
            "geo/place.json",
            '{"$defs": {"place": {"properties": {"zip": {"type": "%s"}}}}}',
        ),
    ],
)
def test_the_same_text_differs_through_what_it_refers_to(weir, main, text, part, part_text):
    for folder, zip_type in [("old", "string"), ("new", "bool" if main == "a.proto" else "boolean")]:
        weir.write(f"{folder}/{main}", text)
        weir.write(f"{folder}/{part}", part_text % zip_type)
    assert weir.json("compat", f"old/{main}", f"new/{main}", status=1)["changes"][0]["field"] == "at.zip"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("good.avsc", "the old schema and then the new one"),
        ("good.avsc gone.avsc", "no file gone.avsc"),
        ("good.avsc cut.avsc", "cut.avsc is not valid Avro"),
        ("good.avsc empty.avsc", "empty.avsc is empty"),
        ("good.avsc good.proto", "--type"),
        ("good.avsc good.avsc --mode SIDEWAYS", "FULL_TRANSITIVE"),
        ("good.avsc good.avsc --feed orders", "weir.yaml"),
        ("good.proto good.proto --message Nope", "no message Nope"),
        ("good.avsc --subject orders-value", "--registry"),
    ],
)
def test_bad_input_is_not_a_verdict(weir, arguments, complaint):
    weir.write("good.avsc", order(AMOUNT))
    weir.write("cut.avsc", order(AMOUNT)[:-5])
    weir.write("empty.avsc", "")
    weir.write("good.proto", 'syntax = "proto3"; message M {}')
    assert complaint in weir.run("compat", *arguments.split(), status=2).stderr


def test_a_subject_gives_the_old_schemas_and_the_mode(weir, registry):
    registry.register("shop/orders", order(AMOUNT))
    registry.register("shop/orders", order(AMOUNT, CODE))
    new = weir.write("new.avsc", order(AMOUNT, {"name": "category_code", "type": "string"}))
    subject = ["--subject", "shop/orders", "--registry", registry.url]
    assert weir.json("compat", new, *subject)["mode"] == "BACKWARD"
    assert weir.json("compat", *subject)["schemas"][0]["name"] == "shop/orders version 2"
    registry.levels["shop/orders"] = "BACKWARD_TRANSITIVE"
    assert weir.json("compat", new, *subject, status=1)["changes"][0]["against"] == ["shop/orders version 1"]


def test_a_subject_set_to_none_is_a_hazard_to_every_reader(weir, registry):
    registry.register("orders-value", order(AMOUNT))
    registry.levels["orders-value"] = "NONE"
    registry.authorization = "Basic d2VpcjpzZWNyZXQ="
    login = f"registry: {{url: '{registry.url}', user: weir, password: secret}}\n"
    weir.write("weir.yaml", CONFIG % ("", "category_code") + login)
    (change,) = weir.json("compat", weir.write("new.avsc", order(AMOUNT)), "--subject", "orders-value")[
        "changes"
    ]
    assert (change["kind"], len(hits(change))) == ("subject_unchecked", 2)

    with StandInRegistry() as other:  # It refuses a request that brings credentials.
        other.register("orders-value", order(AMOUNT))
        weir.run("compat", "new.avsc", "--subject", "orders-value", "--registry", other.url)


def test_a_new_file_may_use_the_subjects_references(weir, registry):
    registry.register("money", {"type": "fixed", "name": "Money", "size": 8})
    uses = order({"name": "price", "type": "Money"})
    registry.register("orders", uses, references=[{"name": "Money", "subject": "money", "version": 1}])
    assert (
        weir.json("compat", weir.write("new.avsc", uses), "--subject", "orders", "--registry", registry.url)[
            "changes"
        ]
        == []
    )


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        (None, "has no subject orders"),
        ((404, b"<html>Not found</html>"), "check the registry's URL"),
        ((200, b"<html>Sign in</html>"), "not a schema registry's"),
        ((401, b"{}"), "user, password or token"),
        ((500, b'{"error_code": 50001, "message": "store failure"}'), "store failure"),
    ],
)
def test_a_missing_subject_is_told_from_an_outage(weir, registry, fault, complaint):
    registry.fault = fault
    done = weir.run(
        "compat", weir.write("new.avsc", order()), "--subject", "orders", "--registry", registry.url, status=2
    )
    assert complaint in done.stderr


def test_a_registry_that_is_down_gives_no_verdict(weir):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        assert (
            "did not answer" in weir.run("compat", "--subject", "orders", "--registry", url, status=2).stderr
        )
