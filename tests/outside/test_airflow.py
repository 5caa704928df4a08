"""A DAG of a real Airflow as an outside gate."""

import base64
import json
import os
import subprocess
import urllib.error

import pytest
import shop
from harness import python_env
from peers import call_json, eventually
from servers import Server
from servers.server import HOST, answers
from serving import Server as Serving

PASSWORD = "airflow-s3cret"
DAG = """
from airflow import DAG
dag = DAG("nightly_sales", schedule=None, is_paused_upon_creation=False)
"""


class Airflow(Server):
    """Only its web server, which is what pauses a DAG."""

    NAME = "airflow"

    @property
    def url(self):
        return f"http://{HOST}:{self.port}"

    def process_options(self):
        settings = {"CORE__LOAD_EXAMPLES": "false", "USAGE_DATA_COLLECTION__ENABLED": "false"} | self.SETTINGS
        variables = {f"AIRFLOW__{name}": value for name, value in settings.items()}
        path = f"{python_env(self.ENVIRONMENT)}:{os.environ['PATH']}"
        return {
            "cwd": self.folder,
            "env": os.environ | variables | {"AIRFLOW_HOME": str(self.folder), "PATH": path},
        }

    def run(self, command):
        done = subprocess.run(
            ["airflow", *command.split()], capture_output=True, text=True, **self.process_options()
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def add_dag(self):
        (self.folder / "dags").mkdir()
        (self.folder / "dags/sales.py").write_text(DAG)
        self.run("db migrate")
        self.run("dags reserialize")

    def is_paused(self):
        return call_json("GET", f"{self.url}/api/{self.API}/dags/nightly_sales", headers=self.login())[
            "is_paused"
        ]


class Airflow3(Airflow):
    ENVIRONMENT, API = "orchestrators", "v2"
    SETTINGS = {  # noqa: RUF012
        "CORE__SIMPLE_AUTH_MANAGER_USERS": "weir:user",
        "API_AUTH__JWT_EXPIRATION_TIME": "4",
        "API_AUTH__JWT_LEEWAY": "0",
    }

    def prepare(self):
        (self.folder / "simple_auth_manager_passwords.json.generated").write_text(
            json.dumps({"weir": PASSWORD})
        )
        self.add_dag()
        return ["airflow", "api-server", "--host", HOST, "--port", str(self.port), "--apps", "core"]

    def is_ready(self):
        return answers(f"{self.url}/api/v2/version")

    def login(self):
        token = call_json("POST", f"{self.url}/auth/token", {"username": "weir", "password": PASSWORD})
        return {"Authorization": f"Bearer {token['access_token']}"}

    def refuses(self, login):
        try:
            call_json("GET", f"{self.url}/api/v2/dags/nightly_sales", headers=login)
        except urllib.error.HTTPError as error:
            return error.code in (401, 403)
        return False


class Airflow2(Airflow):
    ENVIRONMENT, API = "airflow2", "v1"
    SETTINGS = {"API__AUTH_BACKENDS": "airflow.api.auth.backend.basic_auth"}  # noqa: RUF012

    def prepare(self):
        self.add_dag()
        self.run("sync-perm")
        self.run(f"users create -u weir -p {PASSWORD} -r User -f Weir -l Weir -e weir@example.com")
        return ["airflow", "webserver", "--hostname", HOST, "--port", str(self.port), "--workers", "1"]

    def is_ready(self):
        return answers(f"{self.url}/health")

    def login(self):
        return {"Authorization": "Basic " + base64.b64encode(f"weir:{PASSWORD}".encode()).decode()}


@pytest.fixture
def airflow(request, weir, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("airflow")) as server:
        gate = {
            "url": server.url,
            "dag": "nightly_sales",
            "api": server.API,
            "user": "weir",
            "password": "${PASSWORD}",
        }
        product = {
            "inputs": {"orders": ["category"]},
            "sink": {"directory": "out/sales"},
            "gates": [{"airflow": gate | {"every": "1h", "timeout": "60s"}}],
        }
        weir.write("weir.yaml", json.dumps({"feeds": {"orders": {}}, "products": {"sales": product}}))
        weir.env["PASSWORD"] = PASSWORD
        yield server.start()
        server.stop()


def observed(weir):
    return weir.json("outside")["gates"][0]["observed"]


@pytest.mark.parametrize("airflow", [Airflow3], indirect=True)
def test_airflow_3_is_paused_and_resumed_across_an_expired_token(weir, airflow):
    with Serving(weir):
        shop.break_feed(weir)
        eventually(lambda: observed(weir) == "paused")
        assert airflow.is_paused()
        younger_than_weirs = airflow.login()
        eventually(lambda: airflow.refuses(younger_than_weirs), pause=0.5)
        assert shop.repair(weir).returncode == 0
        eventually(lambda: observed(weir) == "running")
        assert not airflow.is_paused()
    assert "warning" not in [event["type"] for event in weir.json("incident", "show", "1")["audit"]]
    weir.env["PASSWORD"] = "wrong-s3cret"
    refused = weir.run("doctor", status=1).stdout
    assert "cannot log in" in refused and "s3cret" not in refused


@pytest.mark.parametrize("airflow", [Airflow2], indirect=True)
def test_airflow_2_is_paused_and_resumed(weir, airflow):
    shop.break_feed(weir)
    assert airflow.is_paused()
    assert shop.repair(weir).returncode == 0
    assert not airflow.is_paused()
