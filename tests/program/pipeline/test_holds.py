import pytest
from reference import MOVE_BACK, ON_AMOUNT, ON_CATEGORY, USES, Shop, moved, numeric


def test_a_change_that_goes_on_is_one_incident_and_its_end_is_told(shop, weir):
    shop.send(moved, status=1)
    assert shop.send(moved, status=1)["findings"] == []
    [end] = shop.send(status=1)["findings"]
    assert end["severity"] == "info"
    shown = weir.json("incident", "show", "1")
    assert (shown["change_ended"], shown["findings"][0]["batches"], shown["held"]) == (True, 2, ON_CATEGORY)
    assert "change_ended" in [event["type"] for event in shown["audit"]]
    shop.approve(shop.shadow("1"))
    assert shop.got("recommendations") == shop.orders


def test_a_break_in_a_field_that_nobody_uses_holds_nothing_until_somebody_does(shop, weir):
    for name in ON_CATEGORY:
        del shop.config["products"][name]
    shop.save()
    assert shop.send(moved)["findings"][0]["severity"] == "breaking"
    assert weir.held() == []
    shop.add_product("newcomer", {"orders": ["category_code"]}, start="now")
    assert weir.held() == ["newcomer"]
    shop.approve(shop.shadow("1"))
    assert shop.got("newcomer") == shop.orders[3:]


def test_no_edit_of_the_configuration_releases_a_hold(shop, weir):
    shop.send(moved, status=1)
    shop.config["mode"] = "observe"
    shop.config["feeds"]["orders"]["severity"] = "info"
    shop.add_product("recommendations", {"orders": ["customer_id"]})
    removed = shop.config["products"].pop("category_trends")
    shop.save()
    shop.send(moved, status=1)
    shop.config["products"]["category_trends"] = removed
    shop.save()
    shop.send(moved, status=1)
    assert weir.held() == ON_CATEGORY
    assert all(shop.got(name) == shop.orders[:3] for name in ON_CATEGORY)


def test_an_undeclared_use_is_held_and_says_why(shop, weir):
    shop.add_product("mystery", {"orders": None})
    shop.send(numeric, status=1)
    [hold] = weir.products()["mystery"]["holds"]
    assert hold["unknown_lineage"] and hold["reason"]
    shop.add_product("mystery", {"orders": ["ts"]})
    assert "mystery" in weir.held()


def test_observe_mode_holds_nothing_and_says_what_it_would(weir):
    shop = Shop(weir, mode="observe")
    shop.config["products"]["recommendations"]["mode"] = "enforce"
    shop.save()
    [incident] = shop.send(moved, status=1)["incidents"]
    assert (incident["held"], incident["would_hold"]) == (["recommendations"], ON_CATEGORY[:2])
    assert len(shop.got("category_sales")) == 3
    shop.config["mode"] = "enforce"
    shop.save()
    assert weir.held() == ON_CATEGORY
    assert weir.json("incident", "show", "1")["escaped"] == 3


def test_accept_makes_the_change_normal(shop, weir):
    shop.send(numeric, status=1)
    weir.run("accept", "1", "--reason", " ", status=2)
    assert weir.json("accept", "1", "--reason", "agreed with the producer")["state"] == "resolved"
    assert shop.got("revenue")[3:] == [numeric(record) for record in shop.orders[3:]]
    assert shop.send(numeric)["findings"] == []
    weir.run("accept", "1", "--reason", "again", status=1)
    shop.send(status=1)
    assert (shop.states(), weir.held()) == (["resolved", "contained"], ON_AMOUNT)


def test_accept_once_learns_nothing_and_a_relapse_reopens(shop, weir):
    shop.send(numeric, status=1)
    weir.run("accept", "1", "--reason", "one bad export", "--once")
    assert len(shop.got("revenue")) == 6
    assert shop.send()["findings"] == []
    shop.send(numeric, status=1)
    assert (shop.states(), weir.held()) == (["contained"], ON_AMOUNT)
    assert shop.shadow("1")["backlog"] == 9


def test_a_week_of_bad_data_does_not_become_normal(shop, weir):
    for _ in range(20):
        shop.send(numeric, status=1)
    weir.run("accept", "1", "--reason", "let these through", "--once")
    assert [f for f in shop.send()["findings"] if f["severity"] != "info"] == []
    shop.send(numeric, status=1)


def test_learning_cannot_settle_an_incident(shop, weir):
    name = shop.write(moved)
    weir.run("ingest", "orders", name, status=1)
    assert "open incident" in weir.run("learn", "orders", name, "--reset", status=1).stderr


def test_a_product_sets_its_own_severity(shop, weir):
    shop.config["products"]["revenue"]["severity"] = [{"kind": "type_changed", "severity": "warning"}]
    shop.save()
    shop.send(numeric, status=1)
    assert weir.held() == ["category_sales", "invoices"]


def test_a_product_on_every_field_says_what_an_added_one_does(shop, weir):
    for choice in ("pass", "drop", "hold"):
        shop.add_product(choice, {"orders": "*"}, added_fields=choice)
    shop.send(lambda record: record | {"coupon": "SAVE"}, status=1)
    assert weir.held() == ["hold"]
    assert shop.got("pass")[-1]["coupon"] == "SAVE"
    assert shop.got("drop") == shop.orders
    shop.shadow("1", "steps:\n  - copy: {from: ts, to: other}\n", status=1)
    shop.approve(shop.shadow("1", "steps:\n  - drop: {field: coupon}\n"))
    assert shop.got("hold") == shop.orders


def test_a_person_can_contain_by_hand(shop, weir):
    weir.run("incident", "contain", "orders", "amount", "--reason", "the vendor says prices are wrong")
    shop.send(status=1)
    assert weir.held() == ON_AMOUNT
    weir.run("accept", "1", "--reason", "they were right after all")
    assert all(shop.got(name) == shop.orders for name in USES)


def test_gate_can_require_a_recent_inspection(shop, weir):
    weir.run("gate", "revenue", "--fresh", "1d")
    weir.run("gate", "revenue", "--fresh", "1ms", status=1)
    assert "customers has never sent" in weir.run("gate", "category_sales", "--fresh", "1d", status=1).stdout
    assert "did you mean 'revenue'" in weir.run("gate", "revenu", status=2).stderr


def test_sensitive_values_are_never_shown(shop, weir):
    shop.config["feeds"]["orders"]["sensitive"] = ["category_code"]
    shop.save()
    shown = [shop.send(moved, status=1), shop.shadow("1"), (weir.folder / "repair-1.yaml").read_text()]
    shown += [weir.json("incident", view, "1") for view in ("show", "samples")]
    shown += [weir.json("feed", "show", "orders")]
    assert not any(value in str(shown) for value in ("books", "garden", "kitchen", "toys"))


@pytest.mark.parametrize("ended_by", ["itself", "a repair of another field"])
def test_a_later_product_gets_no_change_that_nobody_decided_about(shop, weir, ended_by):
    for name in ON_AMOUNT:
        del shop.config["products"][name]
    shop.save()
    if ended_by == "itself":
        shop.send(numeric)
        shop.send()
    else:
        shop.send(moved, numeric, status=1)
        shop.approve(shop.shadow("1", MOVE_BACK))
    assert shop.states() == ["resolved"]
    shop.add_product("newcomer", {"orders": ["amount"]})
    weir.run("check")
    assert (weir.held(), shop.got("newcomer")) == (["newcomer"], shop.orders[:3])
    shop.approve(shop.shadow("1"))
    assert shop.got("newcomer") == shop.orders


def test_impact_notices_a_misspelt_field(shop, weir):
    assert "did you mean amount?" in weir.run("impact", "orders", "amonut").stdout
    assert weir.json("impact", "orders", "amount")["note"] is None
