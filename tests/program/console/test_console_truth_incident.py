"""What an incident's page says is so, and leads somewhere."""

import sqlite3

import pytest
from browsing import approve, break_orders, button, card, visit
from manifests import configure, write_manifest
from peers import Receiver
from reference import MOVE_BACK, Shop, moved, numeric
from serving import Server
from shop import orders
from till import Till, cents, date_of

pytestmark = pytest.mark.usefixtures("screen")
EDITED = MOVE_BACK + "# checked by ada\n"


@pytest.fixture
def shop(weir):
    return break_orders(Shop(weir))


def editor(page):
    return page.get_by_label("Repair file")


def test_the_first_screen_names_products_and_a_false_alarm_is_called_one(weir, shop, page, expect):
    with Server(weir) as server:
        visit(page, server, "")
        expect(card(page, "Products")).to_contain_text("incident 1, since orders-002.jsonl")
        visit(page, server, "incidents/1")
        for product in ("category_sales", "fraud_checks"):
            expect(page.locator(".page-head").get_by_text(product)).to_be_in_viewport(ratio=1)
        button(page, "Accept the change").click()
        page.get_by_label("It was a false alarm").check()
        page.get_by_label("Reason").fill("a test of ours")
        button(page, "Accept and release").click()
        expect(card(page, "How it ended")).to_contain_text("False alarm")
        expect(card(page, "Timeline")).to_contain_text("False alarm by ada")
        expect(page.locator("main")).not_to_contain_text("new normal")
        visit(page, server, "")
        expect(card(page, "Recently resolved")).to_contain_text("false alarm")


def test_an_accepted_empty_column_is_gone_for_good(weir, page, expect):
    Till(weir, {"channels": ["channel"]}).send(channel=None, status=1)
    with Server(weir) as server:
        visit(page, server, "incidents/1")
        button(page, "Accept the change").click()
        page.get_by_label("Reason").fill("retired")
        button(page, "Accept and release").click()
        expect(card(page, "How it ended")).to_contain_text("channel is gone for goodIt was used by channels")


def test_what_waits_on_another_incident(weir, shop, page, expect):
    shop.send(moved, numeric, status=1)
    proof = shop.shadow("1")
    replayed = shop.approve(proof)["replayed"]
    assert replayed < proof["backlog"]
    with Server(weir) as server:
        visit(page, server, "incidents/1")
        expect(card(page, "How it ended")).to_contain_text(
            f"The other {proof['backlog'] - replayed} wait on incident 2"
        )
        card(page, "How it ended").get_by_role("link", name="incident 2").click()
        expect(page.get_by_role("heading", level=1)).to_contain_text("amount")
        shop.approve(shop.shadow("2"))
        visit(page, server, "incidents/1")
        expect(card(page, "How it ended")).to_contain_text("were left to incident 2")


def test_what_lands_between_shadow_and_approval(weir, shop, page, expect):
    shop.shadow("1")
    with Server(weir) as server:
        visit(page, server, "incidents/1")
        expect(page.get_by_label("Budget")).to_have_value("10")
        shop.send(moved, count=4, status=1)
        expect(card(page, "Resolve")).to_contain_text("12 more deliveries will follow, outside the budget")
        approve(page)
        expect(card(page, "How it ended")).to_contain_text("10 of 10")
        expect(card(page, "How it ended")).to_contain_text("12 more deliveries landed after the shadow run")


def test_a_sink_that_fails_during_the_replay(weir, page, expect):
    with Receiver() as receiver:
        shop = Shop(weir)
        shop.add_product("hooked", {"orders": ["category_code"]}, sink={"webhook": receiver.url + "/sink"})
        break_orders(shop).shadow("1")
        receiver.answer = lambda path: 400
        with Server(weir) as server:
            visit(page, server, "incidents/1")
            approve(page)
            failing = page.get_by_role("alert").filter(has_text="Delivery to hooked is failing")
            expect(failing).to_contain_text("400")
            expect(failing).to_be_in_viewport()
            node = card(page, "Who is affected").get_by_role("listitem").filter(has_text="hooked")
            expect(node.locator(".badge")).to_have_text(["Sink failing"])
            button(page, "Retry now").click()
            expect(card(page, "Replaying the backlog")).to_contain_text("delivery to hooked still fails")


def test_observe_mode_says_would_be_held_and_what_got_out(weir, page, expect):
    Till(weir, {"revenue": ["amount"]}, mode="observe").send(amount=cents, status=0)
    with Server(weir) as server:
        visit(page, server, "")
        expect(page.locator(".incidents .badge")).to_have_text(["Would be held"])
        expect(card(page, "Products").locator(".badge")).to_have_text(["Would be held"])
        visit(page, server, "incidents/1")
        expect(page.locator(".page-head .badge")).to_have_text(["Would be held"])
        expect(card(page, "Records that got out")).to_contain_text("revenue got 200 changed records")
        page.get_by_text("Which ones").click()
        expect(card(page, "Records that got out").get_by_role("cell").nth(1)).to_have_text(
            f"{date_of(12)}.jsonl"
        )


def test_an_edit_that_passed_outlives_a_reload_and_an_empty_editor_approves_nothing(weir, shop, page, expect):
    with Server(weir) as server:
        visit(page, server, "incidents/1")
        editor(page).fill(EDITED)
        button(page, "Run shadow").press("Enter")
        expect(page.get_by_label("Budget")).to_have_value("10")
        expect(button(page, "Run shadow")).to_be_focused()
        page.reload()
        page.get_by_label("I have read the difference").check()
        expect(button(page, "Approve and replay")).to_be_enabled()
        expect(page.get_by_text("not of the text in the editor")).to_have_count(0)

        editor(page).fill("")
        expect(page.get_by_text("not of the text in the editor")).to_be_visible()
        expect(button(page, "Approve and replay")).to_be_disabled()
        button(page, "Replace the edit").click()
        expect(editor(page)).to_have_value(EDITED)
        button(page, "Approve and replay").click()
        expect(card(page, "How it ended")).to_contain_text("10 of 10")
        expect(page.get_by_text("without your edit")).to_have_count(0)


def test_two_people_at_once(weir, shop, page, expect):
    wrong = MOVE_BACK.replace("to: category_code", "to: elsewhere")
    with Server(weir) as server:
        visit(page, server, "incidents/1")
        editor(page).fill(wrong)
        button(page, "Run shadow").click()
        expect(card(page, "Resolve").get_by_text("Failed", exact=True)).to_be_visible()
        proof = shop.shadow("1")
        expect(page.get_by_text("Another text has passed shadow")).to_be_visible()
        shop.approve(proof)
        expect(page.get_by_text("settled without your edit")).to_be_visible()
        expect(page.get_by_label("Your edit")).to_have_value(wrong)


def test_the_editor_has_lines_retries_and_is_cleared_by_signing_out(weir, shop, page, expect):
    page.route("**/draft", lambda route: route.fulfill(status=503, body=""), times=1)
    with Server(weir) as server:
        visit(page, server, "incidents/1")
        expect(editor(page)).to_have_value(weir.run("repair", "draft", "1").stdout)
        editor(page).fill("steps:\n  - move: {from: a, to: b\n\n# and\n  - move: {from: c, to: d}\n")
        expect(page.locator(".editor pre")).to_contain_text("1\n2\n3\n4\n5")
        button(page, "Run shadow").click()
        expect(page.get_by_role("alert")).to_contain_text(
            ":2: not valid YAML: a { on this line is not closed"
        )

        page.route("**/shadow", lambda route: None)
        button(page, "Run shadow").click()
        button(page, "Stop waiting").click()
        expect(button(page, "Run shadow")).to_be_enabled()

        button(page, "Sign out").click()
        page.get_by_label("Token").fill(server.ada)
        page.keyboard.press("Enter")
        expect(editor(page)).to_have_value(weir.run("repair", "draft", "1").stdout)


def test_dbt_has_hops_withheld_fields_and_rebuilds(weir, page, expect):
    models = {
        "staged": ("select id, amount as gross from {orders}", {"materialized": "view"}),
        "history": ("select id, gross from {staged}", {"materialized": "incremental"}),
        "revenue": "select sum(gross) as total from {history}",
    }
    with sqlite3.connect(weir.folder / "shop.db") as database:
        database.execute("create table orders (id integer, amount integer, category text)")
    write_manifest(weir, models)
    configure(weir, "load: {inputs: {orders: '*'}, sink: {sqlite: shop.db, table: orders}}")
    for day in (1, 2, 3, 4):
        rows = [row | {"amount": f"{row['amount']} EUR"} if day == 4 else row for row in orders(day)]
        weir.run("ingest", "orders", weir.write(f"orders-2026-01-0{day}.jsonl", rows), status=None)
    weir.run("dbt", "exclude")
    with Server(weir) as server:
        visit(page, server, "incidents/1")
        expect(page.locator(".page-head")).to_contain_text("load keeps loading the rows")
        expect(card(page, "Who is affected").locator(".node.asset code")).to_contain_text(
            ["gross", "gross", "total"]
        )
        weir.run("accept", "1", "--reason", "so be it", status=None)
        expect(card(page, "Models to rebuild")).to_contain_text("history")
