"""Outside gates, against stand-ins for the REST interfaces of Kafka Connect and Airflow."""

import pytest
from peers import eventually
from serving import Server

from lineage import shop
from lineage.loopback import HANG_UP, JsonServer


class Consumers(JsonServer):
    def __init__(self):
        super().__init__()
        self.connector = "RUNNING"
        self.tasks = ["RUNNING", "RUNNING"]
        self.stuck_task = False
        self.dag_paused = False
        self.ignores_writes = False
        self.loses_replies = False
        self.down = False
        self.writes = 0
        self.alerts = []
        self.token = "airflow-token"

    def answer(self, method, path, headers, body):
        if path == "/alerts":
            self.alerts.append(str(body))
            return 200, {}
        if self.down:
            return 503, None
        if path.startswith("/api/") and headers.get("Authorization") != f"Bearer {self.token}":
            return 401, None
        if (method, path) == ("POST", "/auth/token"):
            known = body == {"username": "weir", "password": "secret"}
            return (201, {"access_token": self.token}) if known else (401, None)
        if (method, path) == ("GET", "/connectors/sales%20sink/status"):
            tasks = [{"id": n, "state": state} for n, state in enumerate(self.tasks)]
            return 200, {"connector": {"state": self.connector}, "tasks": tasks}
        if (method, path) == ("GET", "/api/v2/dags/nightly"):
            return 200, {"dag_id": "nightly", "is_paused": self.dag_paused}
        self.writes += 1
        if self.ignores_writes:
            return 200, {}
        if method == "PUT" and path in ("/connectors/sales%20sink/pause", "/connectors/sales%20sink/resume"):
            self.connector = "PAUSED" if path.endswith("pause") else "RUNNING"
            self.tasks = [self.connector, "RUNNING" if self.stuck_task else self.connector]
        elif (method, path) == ("PATCH", "/api/v2/dags/nightly?update_mask=is_paused"):
            self.dag_paused = body["is_paused"]
        else:
            return 404, None
        return HANG_UP if self.loses_replies else (202, None)


@pytest.fixture
def outside(weir):
    with Consumers() as server:
        gates = [
            {"kafka_connect": {"url": server.url, "connector": "sales sink", "timeout": "3s"}},
            {"airflow": {"url": server.url, "dag": "nightly", "token": "airflow-token"}},
        ]
        shop.configure(
            weir, products={"category_sales": {"gates": gates}}, alerts=[{"webhook": server.url + "/alerts"}]
        )
        yield server


def states(weir, command="outside", status=0):
    return [(gate["desired"], gate["observed"]) for gate in weir.json(command, status=status)["gates"]]


def test_consumers_follow_the_gate_even_when_replies_are_lost(weir, outside):
    outside.loses_replies = True
    incident = shop.break_feed(weir)
    assert (outside.connector, outside.dag_paused) == ("PAUSED", True)
    assert states(weir) == [("paused", "paused")] * 2
    shop.approve(weir, incident, shop.prove_repair(weir, incident))
    assert (outside.connector, outside.dag_paused) == ("RUNNING", False)
    assert states(weir, "reconcile") == [("running", "running")] * 2


def test_a_200_and_a_half_applied_pause_prove_nothing(weir, outside):
    outside.ignores_writes = True
    incident = shop.break_feed(weir)
    assert states(weir) == [("paused", "running")] * 2
    outside.ignores_writes, outside.stuck_task = False, True
    assert states(weir, "reconcile", 1) == [("paused", "paused"), ("paused", "mixed")]
    assert "task 1 is RUNNING" in weir.run("reconcile", status=1).stdout
    assert "should be paused and is not known to be" in shop.incident_text(weir, incident)
    outside.stuck_task = False
    assert states(weir, "reconcile") == [("paused", "paused")] * 2


def test_a_resume_by_hand_is_undone_and_recorded(weir, outside):
    incident = shop.break_feed(weir)
    outside.down = True
    assert states(weir, "reconcile", 1) == [("paused", "unknown")] * 2
    outside.down, outside.dag_paused = False, False
    assert weir.json("reconcile")["gates"][0]["overrides"] == 1
    assert outside.dag_paused
    assert "resumed by someone else" in shop.incident_text(weir, incident)
    assert any("resumed by someone else" in alert for alert in outside.alerts)


def test_weir_resumes_only_what_it_paused(weir, outside):
    outside.dag_paused = True
    incident = shop.break_feed(weir)
    weir.run("accept", incident, "--reason", "planned")
    assert (outside.connector, outside.dag_paused) == ("RUNNING", True)
    assert "paused by someone else" in weir.run("outside").stdout


def test_observe_mode_pauses_nothing(weir, outside):
    weir.write("weir.yaml", (weir.folder / "weir.yaml").read_text() + "mode: observe\n")
    shop.ingest(weir, 1)
    shop.ingest(weir, 2, shop.orders(2, moved=True))
    assert states(weir, "reconcile") == [("running", "running")] * 2 and outside.writes == 0


@pytest.mark.parametrize("afterwards", ["sleep 60", "kill -9 $PPID"])
def test_a_pause_that_times_out_or_outlives_weir_is_still_undone(weir, afterwards):
    gate = {
        "name": "loader",
        "timeout": "2s",
        "pause": {"command": ["sh", "-c", f"echo paused > loader; {afterwards}"]},
        "resume": {"command": ["sh", "-c", "echo running > loader"]},
        "observe": {"command": ["cat", "loader"]},
    }
    weir.write("loader", "running")
    shop.configure(weir, products={"category_sales": {"gates": [{"custom": gate}]}})
    shop.ingest(weir, 1)
    shop.ingest(weir, 2, shop.orders(2, moved=True), status=-9 if "kill" in afterwards else 1)
    assert states(weir, "reconcile") == [("paused", "paused")]
    weir.run("accept", weir.json("status")["incidents"][0]["id"], "--reason", "planned")
    assert (weir.folder / "loader").read_text() == "running\n"


def test_airflow_3_is_logged_in_to_and_again_when_the_token_has_expired(weir, outside):
    gate = {"url": outside.url, "dag": "nightly", "user": "weir", "password": "secret"}
    shop.configure(weir, products={"category_sales": {"gates": [{"airflow": gate}]}})
    with Server(weir):
        incident = shop.break_feed(weir)
        eventually(lambda: states(weir) == [("paused", "paused")])
        outside.token = "the next day's"
        weir.run("accept", incident, "--reason", "planned")
        eventually(lambda: not outside.dag_paused)
