import datetime

from browsing import card
from serving import Server

SCRIPT = "<script>document.title='ran'</script>"
IMAGE = "<img src=x onerror=document.title='ran'>"


def day(number):
    return (datetime.date(2025, 1, 1) + datetime.timedelta(days=number)).isoformat()


def test_a_field_named_like_a_script_tag_is_text(weir, page, expect):
    weir.write("weir.yaml", "feeds: {f: {}}\nproducts: {p: {inputs: {f: '*'}}}\n")
    weir.run("learn", "f", weir.write("a.jsonl", [{"id": n, "note": IMAGE + str(n)} for n in range(30)]))
    renamed = [{"id": n, SCRIPT: IMAGE + str(n)} for n in range(30)]
    weir.run("ingest", "f", weir.write("<b>.jsonl", renamed), status=1)
    with Server(weir) as server:
        for place, shows in [("", SCRIPT), ("feeds/f", SCRIPT), ("incidents/1", IMAGE)]:
            page.goto(f"{server.url}/#/{place}")
            expect(page.get_by_text("Loading…")).to_have_count(0)
            expect(page.locator("main")).to_contain_text(SCRIPT)
            expect(page.locator("main")).to_contain_text(shows)
            expect(page.locator("main").locator("script, img, b")).to_have_count(0)
            assert page.title() != "ran"
        page.goto(f"{server.url}/#/feeds/f")
        page.get_by_role("button", name=SCRIPT).click()
        expect(page.locator(".field-detail canvas")).to_be_visible()


def test_the_files_come_with_a_strict_policy_and_are_cached(weir):
    weir.write("weir.yaml", "feeds: {f: {}}\n")
    weir.run("token", "create", "ada", "--role", "read")
    with Server(weir) as server:
        for path in ("/", "/console.js", "/console.css", "/icon.svg"):
            reply = server.request("GET", path)
            policy = reply.headers["Content-Security-Policy"]
            assert reply.status == 200 and reply.body
            assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
            assert "unsafe" not in policy and "*" not in policy
            again = server.request("GET", path, headers={"If-None-Match": reply.headers["ETag"]})
            assert (again.status, again.body) == (304, b"")
        assert server.request("GET", "/v1/feeds/f/map").status == 401


def test_zero_empty_null_and_absent_look_different(weir, page, expect):
    weir.write("weir.yaml", "feeds: {f: {tolerate: 10%}}\nproducts: {p: {inputs: {f: [to_zero]}}}\n")
    for number in range(6):
        records = [
            {
                "id": number * 100 + n,
                "to_zero": 5 + n,
                "to_empty": f"a{n}",
                "to_null": f"b{n}",
                "gone": n % 2 == 0,
            }
            for n in range(30)
        ]
        weir.write(f"history/{day(number)}.jsonl", records)
    weir.run("learn", "f", "history")
    dark = "".join(
        f'{{"id": {900 + n}, "to_zero": 0.00, "to_empty": "", "to_null": null}}\n' for n in range(30)
    )
    weir.run("ingest", "f", weir.write(f"{day(7)}.jsonl", dark + '{"id": oops\n'), status=1)
    with Server(weir) as server:
        page.goto(f"{server.url}/#/feeds/f")
        looks = set()
        for field, state in [
            ("to_zero", "Zero"),
            ("to_empty", "Empty"),
            ("to_null", "Null"),
            ("gone", "Absent"),
        ]:
            row = card(page, "Fields over time").get_by_role("button", name=field)
            expect(row).to_contain_text(f"{state} since {day(7)}")
            looks.add(row.locator(".cell").last.evaluate("cell => getComputedStyle(cell).backgroundImage"))
        assert len(looks - {"none"}) == 4
        expect(card(page, "Shape versions")).to_contain_text("Removed gone")
        expect(card(page, "Volume")).to_contain_text("30, usually 30")
        expect(card(page, "Records set aside")).to_contain_text("line 31")

        page.get_by_role("button", name="to_zero").press("Enter")
        expect(page.locator(".field-detail").get_by_role("listitem").locator("strong")).to_have_text(["p"])
        page.get_by_role("button", name="Zeros").click()
        expect(page.locator(".field-detail .reading")).to_contain_text("100%")
        page.locator(".field-detail").get_by_role("application").press("ArrowLeft")
        expect(page.locator(".field-detail .reading")).to_contain_text(f"{day(5)}.jsonl: 0%")

        page.get_by_role("link", name="Incident 1 ·").click()
        expect(card(page, "Records before and after").get_by_text("0.00", exact=True)).to_be_visible()


def test_a_page_stays_small_with_200_feeds_and_2000_fields(weir, page, expect):
    weir.write("weir.yaml", "feeds:\n" + "".join(f"  feed_{n:03}: {{}}\n" for n in range(200)))
    weir.run("learn", "feed_199", weir.write("wide.jsonl", [{f"field_{n:04}": n + 1 for n in range(2000)}]))
    with Server(weir) as server:
        page.goto(server.url)
        page.get_by_label("Find a feed").fill("199")
        page.get_by_role("link", name="feed_199").click()
        expect(card(page, "Fields over time")).to_contain_text("25 of 2,000")
        assert page.locator("*").count() < 1000
        page.get_by_label("Find a field").fill("1999")
        expect(page.get_by_role("button", name="field_")).to_contain_text(["field_1999"])
        page.goto(f"{server.url}/#/feeds/feed_000")
        expect(page.locator("main")).to_contain_text("weir learn feed_000 PATH")
