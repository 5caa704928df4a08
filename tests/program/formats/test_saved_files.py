"""Files as people save them, through scan and through a repair."""

import gzip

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
    "windows-1252": lambda text: text.encode("cp1252"),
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
        "{feeds: {sales: {}}, products: {p: {inputs: {sales: [amount]}, sink: {directory: out}}}}",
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
