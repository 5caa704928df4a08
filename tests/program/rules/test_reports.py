from xml.etree import ElementTree

import pytest
from pages import Page

ODD = "<img src=x>&\x01%\n::notice::,"


@pytest.fixture
def renamed(weir):
    """Four batches, in the last of which a field with an odd name is gone."""
    for day in range(1, 5):
        rows = [{"id": 100 * day + n} | ({ODD: n} if day < 4 else {}) for n in range(30)]
        weir.write(f"in/a,b-2025-01-0{day}.jsonl", rows)
    return weir


def test_junit(renamed):
    suite = ElementTree.fromstring(renamed.run("scan", "in", "--format", "junit", status=1).stdout)[0]
    [failure] = suite.iter("failure")
    assert (suite.get("failures"), failure.get("type")) == ("1", "field_removed")
    assert "<img src=x>&" in failure.get("message")

    clean = ElementTree.fromstring(renamed.run("scan", "in/a,b-2025-01-01.jsonl", "--format", "junit").stdout)
    assert (clean.get("tests"), clean.get("failures")) == ("1", "0")


def test_github_gives_one_command_for_a_finding(renamed):
    [line] = renamed.run("scan", "in", "--format", "github", status=1).stdout.splitlines()
    properties, message = line.removeprefix("::error ").split("::", 1)
    assert dict(item.split("=", 1) for item in properties.split(","))["file"] == "in/a%2Cb-2025-01-04.jsonl"
    assert "%25" in message


def test_the_page_stands_alone_and_keeps_feed_text_as_text(renamed):
    renamed.run("scan", "in", "--report", "report.html", status=1)
    page = Page((renamed.folder / "report.html").read_text())
    assert "<img src=x>&" in page.text
    assert not {"img", "script", "link"} & {tag for tag, _ in page.tags}
    assert [attrs["class"] for tag, attrs in page.tags if tag == "svg"] == ["map", "plot"]
    assert "rect" in {tag for tag, _ in page.tags}
    targets = [f"#{attrs['id']}" for tag, attrs in page.tags if tag == "article"]
    assert [attrs["href"] for tag, attrs in page.tags if tag == "a"] == targets == ["#finding-0"]
