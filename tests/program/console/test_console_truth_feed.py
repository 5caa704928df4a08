"""What the overview and a feed's page say is so, and stays so."""

import shutil
import signal

import pytest
from browsing import button, card
from harness import shared
from peers import free_port
from serving import Server
from till import Till, cents, changed, date_of, sales

pytestmark = pytest.mark.usefixtures("screen")


def row(page, field):
    return card(page, "Fields over time").get_by_role("button", name=field)


def test_every_card_refreshes_and_recovers_after_an_outage(weir, page, expect):
    till = Till(weir, {"p": ["amount"]}, {"tolerate": "50%"}, days=3)
    address = f"127.0.0.1:{free_port()}"
    with Server(weir, listen=address) as server:
        page.goto(f"{server.url}/#/feeds/f")
        expect(card(page, "Records set aside")).to_contain_text("Nothing is set aside")
        weir.run("ingest", "f", weir.write(f"{date_of(3)}.jsonl", '{"id": oops\n' * 3), status=None)
        expect(card(page, "Records set aside")).to_contain_text("3 records")
        server.process.send_signal(signal.SIGSTOP)
        expect(page.get_by_text("Not live")).to_be_visible()
        card(page, "Expected changes").scroll_into_view_if_needed()
        expect(page.locator(".outage")).to_be_in_viewport()
        server.process.send_signal(signal.SIGCONT)
    row(page, "amount").click()
    expect(page.locator(".field-detail")).to_contain_text("does not answer")
    weir.run("ingest", "f", weir.write(f"{date_of(4)}.jsonl", '{"id": again\n' * 117), status=None)
    with Server(weir, listen=address):
        expect(card(page, "Records set aside")).to_contain_text(
            "120 records in “unreadable”. Only the oldest 100"
        )
        expect(page.locator(".field-detail canvas")).to_be_visible()
        expect(page.get_by_text("does not answer")).to_have_count(0)
    assert till.got("p") == []


def test_each_state_has_its_own_date_even_before_the_range_shown(weir, page, expect):
    def rows(day):
        dark = {"long_dark": None if day >= 5 else 7, "never": None}
        zero = {"zero_then_empty": 3 if day < 100 else 0 if day < 103 else ""}
        gone = {} if day >= 104 else {"empty_then_absent": "x" if day < 101 else ""}
        return [{"id": day * 10 + n} | dark | zero | gone for n in range(5)]

    till = Till(weir, {}, days=0)
    weir.run("learn", "f", *(till.write(day, rows(day)) for day in range(106)), status=1)
    with Server(weir) as server:
        page.goto(f"{server.url}/#/feeds/f")
        expect(row(page, "zero_then_empty")).to_contain_text(f"Empty since {date_of(103)}")
        expect(row(page, "empty_then_absent")).to_contain_text(f"Absent since {date_of(104)}")
        expect(row(page, "never")).to_contain_text("Null throughout")
        expect(row(page, "long_dark")).to_contain_text(f"Null since {date_of(5)}")
        names = page.locator(".map .map-name").all_inner_texts()
        assert names.index("long_dark") < names.index("id")
        row(page, "long_dark").click()
        expect(page.locator(".field-detail")).to_contain_text("long_dark number")


def test_a_real_column_that_went_dark_long_ago(weir, page, expect):
    files = sorted(shared("feeds/jhu-us-daily").rglob("*.csv*"), key=lambda path: path.name)
    files = [path for path in files if "2020-08-01" <= path.name[:10] <= "2020-12-15"]
    weir.write("weir.yaml", "mode: observe\nfeeds: {us: {}}\n")
    weir.run("learn", "us", *files[:15])
    weir.run("ingest", "us", *files[15:])
    with Server(weir) as server:
        page.goto(f"{server.url}/#/feeds/us")
        expect(row(page, "People_Hospitalized")).to_contain_text("Empty since 2020-08-28")


def test_a_file_with_only_a_header_and_a_late_file(weir, page, expect):
    till = Till(weir, {}, days=0)
    for _ in range(4):
        till.send(ending="csv")
    till.day = 9
    till.send(ending="csv")
    till.day = 5
    till.send(ending="csv")
    with Server(weir) as server:
        page.goto(f"{server.url}/#/feeds/f?range=day")
        expect(page.locator(".ticks span").last).to_have_text(str(date_of(9)))
        weir.run("ingest", "f", weir.write(f"{date_of(10)}.csv", "id,amount,channel,email\n"), status=None)
        button(page, "Latest batches").click()
        expect(row(page, "amount")).to_contain_text(f"No records in {date_of(10)}.csv")


def test_late_ends_when_a_resend_and_the_next_files_come(weir, page, expect):
    till = Till(weir, {"p": ["amount"]})
    till.at(12)
    till.send(amount=cents, status=1)
    till.at(17)
    with Server(weir) as server:
        page.goto(f"{server.url}/#/feeds/f")
        expect(page.locator(".page-head").get_by_text("Late", exact=True)).to_be_visible()
        name = weir.write("again.jsonl", sales(12))
        shadow = weir.json("ingest", "f", name, "--replaces", f"{date_of(12)}.jsonl", status=1)["shadow"]
        weir.run("approve", "1", "--sha256", shadow["sha256"], "--budget", shadow["backlog"])
        weir.run("ingest", "f", *(till.write(day, sales(day)) for day in range(13, 18)))
        expect(page.locator(".page-head .badge")).to_have_text(["No incident"])


def test_a_source_that_is_gone_is_failing(weir, page, expect):
    weir.write("weir.yaml", "feeds: {f: {source: {directory: in, every: 1s, settle: 0s}}}\n")
    weir.write("in/a.jsonl", sales(0))
    with Server(weir) as server:
        page.goto(server.url)
        expect(card(page, "Feeds")).to_contain_text("a.jsonl")
        shutil.rmtree(weir.folder / "in")
        expect(card(page, "Feeds").locator(".badge")).to_have_text(["Source failing"])
        expect(page.locator(".page-head")).to_contain_text("1 source failing")


def test_the_empty_overviews_advice_works(weir, page, expect):
    weir.write("weir.yaml", "feeds: {}\n")
    with Server(weir) as server:
        page.goto(server.url)
        advice = page.locator(".empty code")
        expect(advice).to_have_count(2)
        for command in advice.all_inner_texts():
            weir.run(*command.replace("PATH", weir.write("sales.jsonl", sales(0))).split()[1:])
        expect(card(page, "Feeds")).to_contain_text("sales")


def test_a_removed_feed_and_a_field_since_marked_sensitive(weir, page, expect):
    till = Till(weir, {}, {"severity": [{"kind": "stale", "severity": "info"}]})
    [shift] = till.send(amount=lambda one: round(one["amount"] + 47, 2))["findings"]
    median = shift["observed"].split()[-1]
    assert median in shift["message"]
    with Server(weir) as server:
        page.goto(server.url)
        expect(card(page, "Recent warnings")).to_contain_text(median)
        till.config["feeds"]["f"]["sensitive"] = ["amount"]
        till.save()
        weir.run("reload")
        expect(card(page, "Recent warnings")).to_contain_text("amount has another distribution")
        assert shift["message"] not in weir.run("audit").stdout + weir.run("findings").stdout
        till.config["feeds"] = {"g": {}}
        till.save()
        weir.run("reload")
        expect(card(page, "Feeds")).to_contain_text("No data yet")
        expect(card(page, "Recent warnings")).to_have_count(0)


def test_a_findings_link_opens_its_plot_and_the_address_keeps_the_view(weir, page, expect):
    def rows(day):
        return changed(sales(day, 60), **{f"deep_{n:02}": n + 1 for n in range(24)})

    till = Till(weir, {}, rows=rows)
    till.send(amount=cents)
    weir.run("ingest", "f", *(till.write(day, rows(day)) for day in range(13, 113)))
    with Server(weir) as server:
        page.goto(f"{server.url}/#/feeds/f")
        card(page, "Findings").get_by_role("link", name="f: amount").last.click()
        detail = page.locator(".field-detail")
        plot = detail.get_by_role("application")
        expect(plot).to_be_in_viewport()
        expect(button(page, "Median")).to_have_attribute("aria-pressed", "true")
        expect(detail.locator(".reading")).to_contain_text(f"{date_of(12)}.jsonl")

        places = set()
        for key, day in [("ArrowLeft", 11), ("Home", 0), ("End", 52)]:
            plot.press(key)
            expect(detail.locator(".reading")).to_contain_text(f"{date_of(day)}.jsonl")
            places.add(detail.locator(".u-cursor-x").evaluate("line => line.style.transform"))
        assert len(places) == 3

        button(page, "Year by day").click()
        page.reload()
        expect(button(page, "Year by day")).to_have_attribute("aria-pressed", "true")
        expect(detail).to_contain_text("Median value")
        card(page, "Fields over time").get_by_role("button", name="Show more").press("Enter")
        expect(page.locator(":focus")).to_have_text("28 of 28")


def test_long_names_stay_apart(weir, page, expect):
    stem = "payment_details_of_the_customer"
    Till(weir, {}, days=2, rows=lambda day: [{stem: {"billing_address": {"line_one": day, "line_two": day}}}])
    with Server(weir) as server:
        page.goto(f"{server.url}/#/feeds/f")
        name = row(page, "line_two").locator("code")
        assert name.evaluate("code => code.scrollWidth <= code.clientWidth")
        expect(name).to_have_css("text-overflow", "clip")


def test_the_scan_report(weir, page, expect):
    def rows(day):
        when = f"{date_of(day):%d/%m/%Y}" if day in (20, 21) else str(date_of(day))
        return [
            {"id": day * 100 + n, "day": when, "name" if day < 24 else "title": f"n{n}"} for n in range(40)
        ]

    for day in range(26):
        weir.write(f"sales/{date_of(day)}.jsonl", rows(day))
    weir.run("scan", "sales", "--report", "report.html", status=1)
    page.set_content((weir.folder / "report.html").read_text())
    expect(page.get_by_role("heading", level=1)).to_have_text("Weir scan of sales")
    reformatted = page.locator("article.breaking", has_text="format_changed")
    expect(reformatted).to_contain_text(f"lasted2 days, until {date_of(22)}")
    expect(reformatted.locator("svg")).to_contain_text("values written as time %Y-%m-%d")
    expect(page.locator("article", has_text="field_renamed").locator("path.line")).to_have_count(2)
    expected, observed = page.locator("article", has_text="is as it was").locator("dd").all_inner_texts()
    assert observed != expected and "no sign of the change" in observed
    assert (
        min(
            page.locator("svg text").evaluate_all("all => all.map(one => one.getBoundingClientRect().height)")
        )
        >= 10
    )
