"""Snoozing, expecting, marking and exporting in the console."""

import pytest
from browsing import button, card, visit
from serving import Server
from till import Till, cents, date_of, renamed, sales

pytestmark = pytest.mark.usefixtures("screen")


@pytest.fixture
def till(weir):
    made = Till(
        weir, {"revenue": ["amount"]}, {"calendar": [str(date_of(12)), f"{date_of(40)}..{date_of(43)}"]}
    )
    made.at(12)
    return made


def test_a_snooze_and_the_calendar(weir, till, page, expect):
    with Server(weir) as server:
        visit(page, server, "feeds/f")
        expect(card(page, "Calendar").get_by_role("listitem")).to_contain_text(
            ["Excused today", f"{date_of(40)} to {date_of(43)}"]
        )
        button(page, "New snooze").click()
        page.get_by_label("Field; leave").fill("amount")
        page.get_by_label("Until this day").fill(str(date_of(20)))
        page.get_by_label("Reason").fill("they are migrating")
        page.keyboard.press("Enter")
        expect(page.locator(".page-head")).to_contain_text("Snoozed")
        till.send(amount=cents, status=0)
        page.get_by_text("It has hidden 1 finding").click()
        expect(card(page, "Snoozes")).to_contain_text("would be breaking")
        visit(page, server, "")
        expect(page.get_by_role("status")).to_contain_text(f"amount in f is snoozed until {date_of(20)}")
        page.get_by_role("link", name="Open f").click()
        button(page, "End it now").click()
        expect(card(page, "Snoozes")).to_contain_text("was snoozed")
    till.send(amount=cents, status=1)


def test_an_expected_change(weir, till, page, expect):
    with Server(weir) as server:
        visit(page, server, "feeds/f")
        for old_name, reason in [("channel", "a rumour"), ("amount", "their mail")]:
            button(page, "Expect a change").click()
            page.get_by_label("Repair file").fill(f"steps:\n  - move: {{from: total, to: {old_name}}}\n")
            page.get_by_label("What was announced").fill(reason)
            button(page, "Register").click()
            expect(card(page, "Expected changes").get_by_role("listitem").first).to_contain_text(reason)
        real, rumour = card(page, "Expected changes").get_by_role("listitem").all()
        rumour.get_by_text("No longer expected?").click()
        rumour.get_by_label("Why it is withdrawn").fill("untrue")
        rumour.get_by_role("button", name="Withdraw").click()
        expect(rumour).to_contain_text("Withdrawn")
        real.get_by_label("Budget").fill("500")
        real.get_by_role("button", name="Approve beforehand").click()
        expect(real).to_contain_text("approved by ada with a budget of 500")
        till.send(renamed(sales(12), amount="total"), status=0)
        real.get_by_role("link", name="incident 1").click()
        expect(card(page, "How it ended")).to_contain_text("beforehand, and it was applied")
    assert till.got("revenue") == sales(12)


def test_marks_and_the_week_in_observe_mode(weir, page, expect):
    till = Till(weir, {"revenue": ["amount"]}, mode="observe")
    till.at(19)
    till.send(sales(12, 21))
    for day in range(13, 19):
        till.send(**({"amount": cents} if day == 15 else {}))
    with Server(weir) as server:
        visit(page, server, "feeds/f", role="operate")
        record = card(page, "Track record")
        expect(record).to_contain_text("Not ready for enforce")
        expect(record).to_contain_text("would have held revenue")
        card(page, "Findings").get_by_role("button", name="Noise").click()
        record.get_by_role("button", name="Useful").click()
        expect(record).to_contain_text("1 of 2 judged")
        expect(record.locator(".badge")).to_have_text(["Ready for enforce"])
        button(page, "New snooze").click()
        expect(card(page, "Snoozes")).to_contain_text("ada may not snooze")
        visit(page, server, "")
        expect(card(page, "Feeds")).to_contain_text("1 of 2")


def test_an_export(weir, till, page, expect):
    till.send(amount=cents, status=1)
    with Server(weir) as server:
        visit(page, server, "incidents/1", role="read")
        for unmasked in (False, True):
            page.get_by_label("Show real values").set_checked(unmasked)
            with page.expect_download() as download:
                button(page, "Download the page").click()
            html = download.value.path().read_text()
            assert download.value.suggested_filename == "incident-1.html"
            assert "What got out" in html and (sales(12)[0]["email"] in html) == unmasked
