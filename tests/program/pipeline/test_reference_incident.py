import pytest
from reference import MOVE_BACK, ON_AMOUNT, ON_CATEGORY, USES, moved, numeric, sha256


@pytest.fixture
def broken(shop):
    shop.found = shop.send(moved, status=1)
    shop.send_customer(status=1)
    return shop


def test_three_products_hold_and_five_keep_running(broken, weir):
    [finding] = [f for f in broken.found["findings"] if f["severity"] == "breaking"]
    assert (finding["kind"], finding["field"], finding["to"]) == (
        "field_renamed",
        "category_code",
        "category.code",
    )
    assert finding["batch"] == "orders-002.jsonl"
    assert weir.held() == ON_CATEGORY
    for name in USES:
        assert len(broken.got(name)) == (3 if name in ON_CATEGORY else 6)
        weir.run("gate", name, status=1 if name in ON_CATEGORY else 0)
    assert weir.delivered("category_sales", "customers") == []
    assert [weir.products()[name]["backlog"] for name in ON_CATEGORY] == [4, 3, 3]
    shown = weir.json("incident", "show", "1")
    assert (shown["state"], shown["held"], len(shown["running"])) == ("contained", ON_CATEGORY, 5)


def test_the_draft_passes_shadow_and_moves_nothing(broken, weir):
    before = broken.snapshot()
    report = broken.shadow("1")
    assert (report["passed"], report["backlog"]) == (True, 10)
    assert report["sha256"] == sha256(weir.folder / "repair-1.yaml")
    assert report["samples"][0]["before"] == moved(broken.orders[3])
    assert report["samples"][0]["after"] == broken.orders[3]
    assert broken.snapshot() == before
    assert broken.states() == ["awaiting_approval"]


def test_only_the_tested_digest_with_enough_budget_is_approved(broken, weir):
    untested = sha256(weir.folder / weir.write("untested.yaml", MOVE_BACK + "# another file\n"))
    weir.run("approve", "1", "--sha256", untested, "--budget", 10, status=1)
    failed = broken.shadow("1", "steps: []\n", status=1)["sha256"]
    good = broken.shadow("1")["sha256"]
    before = broken.snapshot()
    for digest, budget in [("0" * 64, 10), (good[:12], 10), (untested, 10), (failed, 10), (good, 9)]:
        refusal = weir.run("approve", "1", "--sha256", digest, "--budget", budget, status=1)
        assert "Nothing was changed. Next: weir " in refusal.stderr
    assert broken.snapshot() == before
    assert broken.states() == ["awaiting_approval"]


def test_approval_replays_in_order_and_later_orders_flow_repaired(broken, weir):
    weir.env["WEIR_USER"] = "on-call"
    report = broken.shadow("1")
    weir.write("repair-1.yaml", "steps: []\n")  # What was tested is what runs, whatever the file holds now.
    result = broken.approve(report)
    assert (result["state"], result["replayed"]) == ("resolved", 10)
    assert broken.send(moved)["findings"] == []
    assert broken.send()["findings"] == []  # A producer that has not moved yet.
    for name in ON_CATEGORY:
        assert broken.got(name) == broken.orders
    files = sorted((weir.folder / "out/category_sales").glob("*/*"), key=lambda path: path.name)
    assert [path.parent.name for path in files] == ["orders", "orders", "customers", "orders", "orders"]
    [approval] = [e for e in weir.json("incident", "show", "1")["audit"] if e["type"] == "approved"]
    assert (approval["by"], approval["detail"]["sha256"]) == ("on-call", report["sha256"])
    broken.approve(report, status=1)
    assert broken.got("recommendations") == broken.orders


def test_records_after_the_pin_are_outside_the_budget(broken):
    report = broken.shadow("1")
    broken.send(moved, status=1)
    assert broken.approve(report)["replayed"] == 10
    assert broken.got("recommendations") == broken.orders


def test_a_record_after_the_pin_that_the_repair_misses_reopens_the_incident(broken, weir):
    report = broken.shadow("1", MOVE_BACK + f"    when: ts <= {broken.orders[-1]['ts']}\n")
    broken.send(moved, status=1)
    result = broken.approve(report)
    assert (result["state"], result["replayed"], weir.held()) == ("contained", 10, ON_CATEGORY)
    assert broken.got("recommendations") == broken.orders[:6]


def test_every_message_about_a_held_product_ends_with_the_next_command(broken, weir):
    again = ["ingest", "orders", broken.write(moved)]
    commands = [
        ["status"],
        ["gate", "category_sales"],
        ["incident", "show", "1"],
        ["incident", "list"],
        again,
    ]
    commands += [["check"], ["repair", "draft", "1", "-o", "r.yaml"], ["repair", "test", "1", "r.yaml"]]
    for command in commands:
        last = weir.run(*command, status=None).stdout.splitlines()[-1]
        assert last.startswith("Next: weir "), command
    weir.run(*last.split()[2:])
    assert broken.states() == ["resolved"]


def test_a_number_where_text_was_reaches_no_product_that_uses_it(shop, weir):
    [finding] = shop.send(lambda r: numeric(r) if r["order_id"].endswith("4") else r, status=1)["findings"]
    assert (finding["kind"], finding["field"]) == ("type_changed", "amount")
    assert weir.held() == ON_AMOUNT
    assert all(shop.got(name) == shop.orders[:3] for name in ON_AMOUNT)
    shop.approve(shop.shadow("1"))
    assert all(shop.got(name) == shop.orders for name in ON_AMOUNT)


def test_the_demo_tells_the_story_and_leaves_a_folder_to_explore(weir):
    story = weir.run("demo").stdout
    assert "Replayed 10 deliveries. Incident 1 is resolved" in story
    assert "\nwarning " not in story
    weir.run("demo", "weir-demo", status=2)
    weir.folder /= "weir-demo"
    found = weir.json("ingest", "orders", story.split()[-1], status=1)
    assert [(f["kind"], f["field"]) for f in found["findings"]] == [("type_changed", "amount")]
