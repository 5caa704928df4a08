"""Files as people save them, through scan and through a repair."""

import contextlib
import gzip
import sqlite3

import pytest


def sales(day, heading="amount"):
    rows = [
        f"{day}{n:02},{('Zürich', 'Köln', 'Oslo')[n % 3]},{10 + n % 7}.{25 + n},{'NA' if n % 5 else n}"
        for n in range(40)
    ]
    return "\n".join([f"id,city,{heading},stock", *rows, ""])


def european(text):
    return text.replace(",", ";").replace(".", ",")


SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "semicolons": lambda text: european(text).encode(),
    "title": lambda text: f"Sales report\n\n{text}".encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_switch_is_a_change_of_layout_and_nothing_else(weir, way):
    for day in range(1, 5):
        weir.write(f"in/2024-01-0{day}.csv", sales(day).encode() if day < 4 else SAVED[way](sales(day)))
    scanned = weir.json("scan", "in", status=None)
    assert scanned["records"] == 160
    assert [(one["batch"], one["kind"]) for one in scanned["findings"]] == [
        ("2024-01-04.csv", "layout_changed")
    ]


def test_a_repaired_file_is_saved_as_it_came(weir):
    def saved(day, heading="amount"):
        return f"Sales report\n{european(sales(day, heading))}".replace("\n", "\r\n").encode("cp1252")

    weir.write(
        "weir.yaml",
        "feeds: {sales: {read: {encoding: windows-1252}}}\n"
        "products: {p: {inputs: {sales: [amount]}, sink: {directory: out}}}",
    )
    weir.run("ingest", "sales", weir.write("1.csv.gz", gzip.compress(saved(1))))
    weir.run("ingest", "sales", weir.write("2.csv.gz", gzip.compress(saved(2, "total"))), status=1)
    incident = weir.json("status")["incidents"][0]["id"]
    weir.run("repair", "draft", incident, "-o", "fix.yaml")
    shadow = weir.json("repair", "test", incident, "fix.yaml")
    weir.run("approve", incident, "--sha256", shadow["sha256"], "--budget", 40)

    delivered = sorted((weir.folder / "out/sales").iterdir())
    assert [gzip.decompress(path.read_bytes()) for path in delivered] == [saved(1), saved(2)]


def test_an_unreadable_row_is_reported_with_file_line_and_cause(weir):
    weir.write("2024-01-01.csv", sales(1).replace("103,", "103,extra,").encode())
    report = weir.run("scan", "2024-01-01.csv", status=1).stdout
    assert "2024-01-01.csv" in report
    assert "line 5" in report
    assert "the row has 5 cells, but the header has 4" in report


def test_names_that_leave_the_month_in_doubt_are_refused(weir):
    weir.write("in/01-02-2024.csv", sales(1).encode())
    weir.write("in/02-01-2024.csv", sales(2).encode())
    assert "can be 2024-01-02 or 2024-02-01" in weir.run("scan", "in", status=2).stderr


def test_a_wrapped_document_that_is_empty_one_day_has_no_records(weir):
    for day in range(1, 4):
        records = ",".join(f'{{"n": {day * 100 + n}}}' for n in range(30)) if day < 3 else ""
        weir.write(f"in/2024-01-0{day}.json", f'{{"report_id": {day}, "orders": [{records}]}}')
    assert weir.json("scan", "in", status=None)["records"] == 60


def configure(weir, read="{}"):
    product = "{inputs: {f: '*'}, sink: {directory: out/p, format: jsonl}}"
    weir.write("weir.yaml", f"{{feeds: {{f: {{read: {read}}}}}, products: {{p: {product}}}}}")


CITIES = [{"id": str(n), "city": ("Москва", "Oslo")[n % 2]} for n in range(10)]
ROWS = "".join(f"{row['id']},{row['city']}\n" for row in CITIES)


@pytest.mark.parametrize(
    ("content", "named", "setting"),
    [
        (f"id,city\n{ROWS}".encode("cp1251"), "{encoding: ", "{encoding: windows-1251}"),
        (ROWS.encode(), "{columns: ", "{columns: [id, city]}"),
        (f"id,city\n{ROWS}Total,10\n".encode(), "{totals: skip}", "{totals: skip}"),
    ],
    ids=["encoding", "header", "totals"],
)
def test_a_doubtful_file_waits_for_its_setting_and_then_arrives_whole(weir, content, named, setting):
    configure(weir)
    (finding,) = weir.json("ingest", "f", weir.write("1.csv", content), status=1)["findings"]
    assert named in finding["message"]
    assert weir.delivered("p", "f") == []
    configure(weir, setting)
    weir.run("accept", "1", "--once", "--reason", "the setting is there now")
    assert weir.delivered("p", "f") == CITIES


def test_input_that_cannot_be_read_at_all_is_one_line(weir):
    configure(weir)
    for day in range(1, 9):
        weir.write(f"in/2024-01-0{day}.pdf", b"%PDF-1.7\n")
    for command in (["scan"], ["learn", "f"], ["init", "-c", "other.yaml"]):
        done = weir.run(*command, "in", status=2)
        assert done.stdout == ""
        (line,) = done.stderr.splitlines()
        assert "a PDF document" in line


def test_partition_folders_name_their_batches_in_every_command(weir):
    for day in range(1, 5):
        weir.write(f"lake/sales/dt=2024-01-0{day}/data_0.csv", sales(day, "amount" if day < 4 else "total"))
    weir.write("lake/sales/_spark_metadata/0", "v1\n")
    found = weir.json("scan", "lake/sales", status=1)["findings"]
    assert [(one["batch"], one["kind"]) for one in found] == [("dt=2024-01-04-data_0.csv", "field_renamed")]
    assert [feed["name"] for feed in weir.json("init", "lake/sales")["feeds"]] == ["sales"]

    configure(weir)
    weir.run("ingest", "f", "lake/sales/dt=2024-01-01/data_0.csv")
    assert weir.json("ingest", "f", "lake/sales", status=1)["batches"] == 3
    assert [row["id"] for row in weir.delivered("p", "f")] == [
        f"{day}{n:02}" for day in range(1, 4) for n in range(40)
    ]


def test_a_feed_that_was_read_as_windows_1252_before_the_upgrade_needs_no_setting(weir):
    configure(weir, "{encoding: windows-1252}")
    weir.run("ingest", "f", weir.write("1.csv", sales(1).encode("cp1252")))
    with contextlib.closing(sqlite3.connect(weir.folder / ".weir/control.db")) as control, control:
        control.execute("update feeds set former_through = 1, former_encoding = 'windows-1252'")
    configure(weir)
    weir.run("ingest", "f", weir.write("2.csv", sales(2).encode("cp1252")))
    weir.run("replay", "p", "--from", "start")
    assert [row["city"] for row in weir.delivered("p", "f")[::40]] == ["Zürich"] * 4
