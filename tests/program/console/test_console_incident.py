import hashlib
import json
import subprocess

import pytest
from browsing import break_orders, button, card
from harness import PROGRAM
from peers import Receiver, eventually, free_port
from reference import MOVE_BACK, ON_CATEGORY, Shop, moved
from serving import Server, make_token
from till import Till, cents


@pytest.fixture
def shop(weir):
    return break_orders(Shop(weir))


def test_the_reference_incident_goes_from_the_alerts_link_to_resolved(weir, page, expect):
    address = f"127.0.0.1:{free_port()}"
    with Receiver() as receiver:
        shop = break_orders(Shop(weir, url=f"http://{address}", alerts=[{"webhook": receiver.url + "/hook"}]))
        token = make_token(weir, "ada", "approve")
        link = eventually(lambda: [body["url"] for body in receiver.bodies("/hook") if body["incident"]])[0]
        with Server(weir, listen=address):
            page.goto(link)
            page.get_by_label("Token").fill("not-a-token")
            page.keyboard.press("Enter")
            expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")

            expect(page.get_by_role("heading", level=1)).to_contain_text("category.code")
            expect(card(page, "Field renamed").locator("canvas")).to_be_visible()
            expect(card(page, "Field renamed")).to_contain_text("orders-002.jsonl: 0%")
            products = card(page, "Who is affected").get_by_role("listitem")
            expect(products.filter(has_text="Held").locator("strong")).to_have_text(ON_CATEGORY)
            expect(products.filter(has_text="Running")).to_have_count(5)
            records = card(page, "Records before and after").get_by_role("row")
            expect(records.filter(has_text="category_code")).to_contain_text("absent")
            expect(card(page, "Desired and observed")).to_contain_text("Stopped, 4 records waiting")
            button(page, "Acknowledge").click()
            expect(page.get_by_text("ada is on it").first).to_be_visible()

            editor = page.get_by_label("Repair file")
            eventually(lambda: "category.code" in editor.input_value())
            edited = editor.input_value() + "# checked by ada\n"
            editor.fill(edited)
            button(page, "Run shadow").click()
            expect(card(page, "Resolve")).to_contain_text("Changes 3 of 3 records")
            evidence = page.get_by_role("list", name="Evidence")
            expect(evidence).to_contain_text("Exact")
            expect(evidence).to_contain_text("gets the values of category.code as they came")
            expect(card(page, "Resolve")).to_contain_text(hashlib.sha256(edited.encode()).hexdigest())
            expect(page.get_by_label("Budget")).to_have_value("10")
            expect(button(page, "Approve and replay")).to_be_disabled()

            page.get_by_label("I have read the difference").check()
            page.get_by_label("Budget").fill("9")
            expect(page.get_by_role("alert")).to_have_text(
                "The budget must be at least 10, to cover the backlog"
            )
            expect(button(page, "Approve and replay")).to_be_disabled()
            assert weir.held() == ON_CATEGORY

            page.get_by_label("Budget").fill("10")
            page.keyboard.press("Enter")
            expect(card(page, "How it ended")).to_contain_text("10 of 10 deliveries replayed and verified")
            expect(card(page, "Timeline")).to_contain_text("Approved by ada")
            expect(records.filter(has_text="category_code").first).to_contain_text("absent")
            page.get_by_text("As repaired").click()
            expect(records.filter(has_text="As it arrived")).to_contain_text("Repaired")
            page.get_by_role("link", name="Overview", exact=True).click()
            expect(page.get_by_role("heading", level=1)).to_have_text("No open incidents")
    assert shop.states() == ["resolved"]
    assert all(shop.got(product) == shop.orders for product in ON_CATEGORY)


def test_a_read_only_token_cannot_approve(weir, shop, page, expect):
    shop.shadow("1")
    token = make_token(weir, "viewer", "read")
    with Server(weir) as server:
        page.goto(f"{server.url}/#/incidents/1?token={token}")
        page.get_by_label("I have read the difference").check()
        assert token not in page.url
        expect(page.get_by_text("viewer may not approve.")).to_be_visible()
        expect(button(page, "Approve and replay")).to_be_disabled()
        expect(button(page, "Run shadow")).to_be_disabled()

        # The disabled button is a courtesy. It is the server that refuses.
        with page.expect_response("**/approve") as refused:
            page.get_by_label("Budget").evaluate("input => input.form.requestSubmit()")
        assert refused.value.status == 403
        expect(page.get_by_role("alert")).to_contain_text("approve")
        button(page, "Accept the change").click()
        expect(button(page, "Accept and release")).to_be_disabled()
    assert shop.states() == ["awaiting_approval"]
    assert weir.held() == ON_CATEGORY


def test_only_the_text_that_passed_shadow_can_be_approved(weir, shop, page, expect):
    token = make_token(weir, "ada", "approve")
    with Server(weir) as server:
        page.goto(f"{server.url}/#/incidents/1?token={token}")
        editor = page.get_by_label("Repair file")
        editor.fill("steps:\n  - mvoe: {from: a, to: b}\n")
        button(page, "Run shadow").click()
        expect(page.get_by_role("alert")).to_contain_text("mvoe")

        editor.fill(MOVE_BACK)
        button(page, "Run shadow").click()
        page.get_by_label("I have read the difference").check()
        expect(button(page, "Approve and replay")).to_be_enabled()

        wrong = MOVE_BACK.replace("to: category_code", "to: elsewhere")
        editor.fill(wrong)
        expect(page.get_by_text("not of the text in the editor")).to_be_visible()
        expect(button(page, "Approve and replay")).to_be_disabled()
        button(page, "Run shadow").click()
        expect(card(page, "Resolve").get_by_text("Failed", exact=True)).to_be_visible()
        expect(button(page, "Approve and replay")).to_have_count(0)

        page.reload()
        expect(editor).to_have_value(wrong)
    assert weir.held() == ON_CATEGORY


def test_a_change_is_accepted_on_a_phone(weir, shop, page, expect):
    shop.add_product("undeclared", {"orders": None})
    token = make_token(weir, "ada", "approve")
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    with Server(weir) as server:
        for place, last in [("", "Feeds"), ("feeds/orders", "Volume"), ("incidents/1", "Who is affected")]:
            page.goto(f"{server.url}/#/{place}?token={token}")
            expect(card(page, last)).to_be_visible()
            expect(page.get_by_text("Loading…")).to_have_count(0)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, place
        expect(page.locator("html")).to_have_attribute("data-theme", "dark")
        unknown = card(page, "Who is affected").get_by_role("listitem").filter(has_text="undeclared")
        expect(unknown.locator(".badge")).to_have_text(["Unknown", "Held"])

        button(page, "Accept the change").click()
        page.get_by_label("Just this once").check()
        page.get_by_label("Reason").fill("the producer is rolling back")
        button(page, "Accept and release").click()
        expect(card(page, "How it ended")).to_contain_text("the producer is rolling back")
    assert weir.json("incident", "show", "1")["resolution"] == "accepted_once"


def test_the_overview_is_live_and_says_when_it_is_not(weir, page, expect):
    shop = Shop(weir)
    shop.send()
    with Server(weir) as server:
        page.goto(f"{server.url}/#/incidents/7")
        page.get_by_role("link", name="Go to the overview").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("No open incidents")
        shop.send(moved, status=1)
        expect(page.get_by_role("heading", level=1)).to_have_text("1 open incident")
        first = card(page, "Products").get_by_role("row").nth(1).get_by_role("cell")
        expect(first).to_contain_text(["category_sales", "Held", "3"])
        expect(first.nth(3).locator("time")).to_be_visible()
    expect(page.get_by_text("Weir does not answer")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("1 open incident")


def test_the_demo_opens_on_a_live_incident(weir, page, expect):
    command = [
        PROGRAM,
        "demo",
        weir.folder / "demo",
        "--serve",
        "--listen",
        "127.0.0.1:0",
        "--format",
        "json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as demo:
        try:
            page.goto(json.loads(demo.stdout.readline())["link"])
            button(page, "Go to the repair").click()
            button(page, "Run shadow").click()
            page.get_by_label("I have read the difference").check()
            button(page, "Approve and replay").click()
            expect(card(page, "How it ended")).to_contain_text("10 of 10 deliveries replayed and verified")
        finally:
            demo.terminate()


def test_a_replay_shows_its_progress_and_a_sink_that_is_stuck(weir, page, expect):
    with Receiver() as receiver:
        shop = Shop(weir)
        shop.add_product("hooked", {"orders": ["category_code"]}, sink={"webhook": receiver.url + "/sink"})
        break_orders(shop).shadow("1")
        token = make_token(weir, "ada", "approve")
        receiver.answer = lambda path: 400
        with Server(weir) as server:
            page.goto(f"{server.url}/#/incidents/1?token={token}")
            page.get_by_label("I have read the difference").check()
            button(page, "Approve and replay").click()
            expect(card(page, "Replaying the backlog")).to_contain_text("10 of 13 deliveries replayed")
            stuck = card(page, "Desired and observed").get_by_role("row").filter(has_text="hooked")
            expect(stuck).to_contain_text("Differs")
            receiver.answer = lambda path: 200
            expect(card(page, "How it ended")).to_contain_text("13 of 13 deliveries replayed and verified")


def test_lineage_metrics_and_outside_gates_are_shown(weir, page, expect):
    lineage = {
        "feeds": {"orders": "raw.orders"},
        "products": {"report": "mart.report"},
        "links": [
            {"from": "raw.orders", "to": "staging.orders", "columns": {"kind": ["category_code"]}},
            {"from": "staging.orders", "to": "mart.report", "columns": {"label": ["kind"]}},
        ],
    }
    metrics = {"categorised": {"feed": "orders", "sql": "count(category_code)"}}
    shop = Shop(weir, metrics=metrics)
    shop.config["lineage"] = lineage
    deaf = {
        "pause": {"command": ["true"]},
        "resume": {"command": ["true"]},
        "observe": {"command": ["echo", "running"]},
    }
    shop.add_product("report", {"orders": "lineage"}, gates=[{"custom": {"name": "loader"} | deaf}])
    break_orders(shop)
    with Server(weir) as server:
        page.goto(f"{server.url}/#/incidents/1")
        path = card(page, "Who is affected").get_by_role("listitem").first.locator(".node")
        expect(path).to_contain_text(["staging.orders kind", "mart.report label", "report"])
        expect(card(page, "Metric distortion")).to_contain_text("−100%")
        loader = card(page, "Desired and observed").get_by_role("row").filter(has_text="loader")
        expect(loader.get_by_role("cell")).to_contain_text(["loader", "Paused", "Running", "Differs"])


def test_the_editor_waits_for_the_draft(weir, shop, page, expect):
    token = make_token(weir, "ada", "approve")
    delayed = []
    page.route("**/draft", lambda route: delayed.append(route))
    with Server(weir) as server:
        with page.expect_request("**/draft"):
            page.goto(f"{server.url}/#/incidents/1?token={token}")
        editor = page.get_by_label("Repair file")
        expect(editor).to_be_disabled()
        while not delayed:
            page.wait_for_timeout(20)
        delayed[0].continue_()
        expect(editor).to_be_enabled()
        assert "category_code" in editor.input_value()


def test_a_resolved_incident_names_the_gates_that_stay_shut(weir, page, expect):
    till = Till(weir, {"job": {"inputs": {"f": ["amount"]}}})
    till.send(amount=cents, status=1)
    till.mend()
    with Server(weir) as server:
        page.goto(server.url + "/#/incidents/1")
        expect(card(page, "How it ended")).to_contain_text("still says no for job")
        weir.run("incident", "dismiss", "1", "--reason", "it divides")
        expect(card(page, "How it ended")).not_to_contain_text("still says no")
