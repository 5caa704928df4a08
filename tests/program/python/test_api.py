"""The Python package, from the checkout."""

import subprocess
from pathlib import Path

import pytest
from harness import PROGRAM, REPOSITORY, python_env
from serving import Server
from shop import orders
from weir import Client, WeirError, scan


@pytest.fixture(autouse=True)
def program(monkeypatch, weir):
    monkeypatch.setenv("WEIR_PROGRAM", str(PROGRAM))
    weir.env |= {"WEIR_PROGRAM": str(PROGRAM), "PYTHONPATH": str(REPOSITORY / "python")}
    weir.write("weir.yaml", "feeds: {orders: {}}\nproducts: {shelves: {inputs: {orders: [category]}}}")


def live_through_a_rename(client):
    assert [client.ingest("orders", orders(day), name=f"2026-01-0{day}").records for day in (1, 2, 3)] == [
        30
    ] * 3
    assert client.gate("shelves", fresh="1h")
    landed = client.ingest("orders", orders(4, renamed=True), name="-2026-01-04 <b>")
    assert (landed.held, landed.findings[0].to, landed.incidents[0].id) == (["shelves"], "category_code", "1")
    gate = client.gate("shelves")
    assert (bool(gate), gate.next) == (False, "weir repair draft 1 -o repair-1.yaml")
    assert [(one.name, one.gate) for one in client.status().products] == [("shelves", "held")]
    assert [one.state for one in client.incidents(open=True)] == ["contained"]
    assert client.incident(1).findings[0].kind == "field_renamed"
    for shown in (landed, gate, client.status(), client.incident(1)):
        assert "<b>" not in shown._repr_html_() and "shelves" in shown._repr_html_()
    assert "04 &lt;b&gt;" in landed._repr_html_()
    with pytest.raises(WeirError, match="did you mean 'shelves'"):
        client.gate("--shelves")


def test_a_client_on_the_state_folder(weir):
    live_through_a_rename(Client(weir.folder / "weir.yaml"))


def test_a_client_of_a_server(weir):
    token = weir.json("token", "create", "job", "--role", "ingest", "--role", "read")["token"]
    with Server(weir) as server:
        live_through_a_rename(Client(server=server.url, token=token))
        with pytest.raises(WeirError, match="token"):
            Client(server.url, token="wrong").status()


def test_scan_takes_paths_and_records(weir):
    for day in (1, 2, 3):
        weir.write(f"lake/2026-01-0{day}.jsonl", orders(day, renamed=day == 3))
    for data in (weir.folder / "lake", [orders(1), orders(2), orders(3, renamed=True)]):
        found = scan(data, threads=1)
        assert (found.batches, [one.kind for one in found.breaking]) == (3, ["field_renamed"])
    assert "too little history" in scan(orders(1))._repr_html_()
    with pytest.raises(WeirError, match="nowhere"):
        scan("nowhere")
    with pytest.raises(TypeError, match="not int"):
        scan(7)


@pytest.mark.parametrize("library", ["pyarrow", "pandas", "polars", "duckdb"])
def test_each_librarys_tables(weir, library):
    products = (
        "{times: {inputs: {orders: [ts]}}, all: {inputs: {orders: [id]}, sink: "
        "{directory: out/all, format: jsonl}}}"
    )
    weir.write("weir.yaml", f"feeds: {{orders: {{}}}}\nproducts: {products}")
    command = [python_env("frames") / "python", Path(__file__).with_name("frames.py"), library]
    assert "the source is gone" in subprocess.check_output(command, cwd=weir.folder, env=weir.env, text=True)
    delivered = weir.delivered("all", "orders")
    assert (
        len(delivered) == 240
        and delivered[0].items() >= {"id": 100, "ts": 1767312000, "shelf": "a long name a"}.items()
    )
