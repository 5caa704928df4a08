import json
import subprocess

from harness import FAR_YEAR, python_env
from peers import Receiver, eventually
from shop import orders


def configure(weir, source, more=""):
    weir.write(
        "weir.yaml",
        f"""
        feeds: {{orders: {{source: {source}}}}}
        products: {{all: {{inputs: {{orders: [id]}}, sink: {{directory: out/all, format: jsonl}}}}}}
        {more}
        """,
    )


def test_duckdb_brings_in_parquet_from_a_cursor(weir):
    duckdb = python_env("peers") / "duckdb"
    query = "select * from '*.parquet' where id > {cursor} order by id"
    configure(
        weir,
        f'{{command: [{duckdb}, -jsonlines, -c, "{query}"], every: 1ms, cursor: {{field: id, start: 0}}}}',
    )
    for first in (1, 101):
        rows = f"select range id, if(id % 2, 'odd', null) kind from range({first}, {first + 100})"
        subprocess.run([duckdb, "-c", f"copy ({rows}) to '{first}.parquet'"], cwd=weir.folder, check=True)
        weir.run("check")
        weir.run("check")
    assert weir.delivered("all", "orders") == [
        {"id": n, "kind": "odd" if n % 2 else None} for n in range(1, 201)
    ]


def test_a_file_that_changes_after_landing_is_reported_and_not_taken_again(weir):
    configure(weir, "{directory: in, settle: 0s}")
    weir.write("in/2026-01-01.jsonl", orders(1))
    weir.run("check")
    weir.write("in/2026-01-01.jsonl", orders(1, count=31))
    weir.write("in/2026-01-02.jsonl", orders(2))
    [finding] = weir.json("check")["findings"]
    assert "--replaces 2026-01-01.jsonl" in finding["message"]
    assert weir.json("check")["findings"] == []
    assert weir.delivered("all", "orders") == orders(1) + orders(2)


def test_a_failing_poll_is_one_warning_that_ends_and_a_sunset_is_another(weir):
    with Receiver() as api, Receiver() as alerts:
        configure(
            weir,
            f"{{poll: '{api.url}/orders?key=s3cret', every: 1ms}}",
            f"alerts: [webhook: '{alerts.url}/']",
        )
        api.answer = lambda path: (401, {}, path.encode())
        weir.run("check")
        weir.run("check")
        [failed] = alerts.bodies("/")
        assert (failed["findings"][0]["kind"], failed["status"]) == ("source_failed", "firing")
        assert "HTTP 401" in failed["title"]

        page = json.dumps({"data": orders(1)}).encode()
        api.answer = lambda path: (200, {"Sunset": "Fri, 01 Jan 2027 00:00:00 GMT"}, page)
        eventually(lambda: weir.run("check") and weir.delivered("all", "orders"))
        assert weir.delivered("all", "orders") == orders(1)
        later = {alert["status"]: alert for alert in alerts.bodies("/")[1:]}
        assert later["resolved"]["thread"] == failed["thread"]
        assert "switched off on 2027-01-01" in later["firing"]["title"]
        assert not any(b"s3cret" in request.body for request in alerts.requests)


def test_a_source_is_left_alone_until_it_is_due_or_has_waited_as_asked(weir):
    with Receiver() as api:
        configure(weir, f"{{poll: '{api.url}/', every: 1h}}")
        api.answer = lambda path: (429, {"Retry-After": 7200}, b"")
        for hour, polls in [("00:00", 1), ("01:30", 1), ("02:10", 2), ("02:50", 2), ("03:01", 3)]:
            weir.run("check", "--now", f"{FAR_YEAR}-01-01T{hour}:00Z", status=None)
            assert len(api.requests) == polls, hour
            api.answer = lambda path: (200, {}, b"[]")
