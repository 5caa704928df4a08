import random
import threading
import time

from peers import Receiver, eventually
from servers import Postgres
from serving import Server, make_token
from shop import orders


def test_a_hanging_webhook_delays_neither_a_folder_nor_a_reader_that_pulls(weir):
    release = threading.Event()
    with Receiver() as receiver:
        receiver.answer = lambda path: release.wait(120) and 200
        weir.write(
            "weir.yaml",
            f"""
            feeds: {{orders: {{}}}}
            products:
              slow: {{inputs: {{orders: [id]}}, sink: {{webhook: "{receiver.url}/", timeout: 5m}}}}
              local: {{inputs: {{orders: [id]}}, sink: {{directory: out/local}}}}
              pulled: {{inputs: {{orders: [id]}}, sink: {{pull: true}}}}
            """,
        )
        token = make_token(weir, "loader", "ingest", "read", "operate")
        with Server(weir) as server:
            for day in (1, 2):
                server.push("orders", orders(day), token=token)
                page = eventually(
                    lambda: (
                        (page := server.call("POST", "/v1/products/pulled/pull", {}, token=token))["ack"]
                        and page
                    )
                )
                assert page["batches"][0]["records"] == orders(day)
                server.call("POST", "/v1/products/pulled/ack", {"ack": page["ack"]}, token=token)
            eventually(lambda: weir.delivered("local", "orders") == orders(1) + orders(2))
            assert receiver.requests == []
            release.set()
            eventually(lambda: len(receiver.requests) == 2)


def log_size(weir):
    return sum(path.stat().st_size for path in weir.folder.glob(".weir/log/*"))


def test_rows_go_from_a_command_into_postgres_once_across_kills(weir):
    moments = random.Random(1)
    with Postgres(weir.folder, {"fsync": "off"}) as database_server:
        postgres = database_server.start().database()
        postgres.sql("create table copy (id int, arrival serial)")
        weir.env["DATABASE"] = postgres.url
        weir.write(
            "weir.yaml",
            """
            mode: observe
            feeds:
              numbers:
                read: {format: csv}
                source:
                  command: echo id; seq {cursor} 400 | head -n $(shuf -i 15-40 -n 1)  # No two runs alike.
                  every: 1ms
                  cursor: {field: id, start: 1, lookback: 4}
            products:
              copy: {inputs: {numbers: [id]}, sink: {postgres: "${DATABASE}", table: copy}}
            """,
        )
        with Server(weir) as server:
            for _ in range(10):
                # At once after the log has grown, a batch is there and its cursor is not yet.
                size = log_size(weir)
                deadline = time.monotonic() + 1
                while log_size(weir) == size and time.monotonic() < deadline:
                    time.sleep(0.0002)
                time.sleep(moments.choice([0, 0, moments.uniform(0, 0.2)]))
                server.kill()
                server.start()
            eventually(lambda: postgres.sql("select max(id) from copy") == "400")
            assert "source_failed" not in [
                finding["kind"] for finding in server.call("GET", "/v1/findings")["findings"]
            ]
        assert postgres.sql("select id from copy order by arrival").split() == [str(n) for n in range(1, 401)]
