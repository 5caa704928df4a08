"""Sources, sinks and the archive in GCS and Azure Blob Storage, against their emulators."""

import base64
import json
import shutil
import time
import urllib.request
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
import shop
from azure.storage.blob import BlobServiceClient, generate_container_sas
from buckets import Relay
from clients import unique
from peers import Receiver, call_json
from servers import Azurite, Gcs
from serving import lines


@pytest.fixture(scope="module")
def azurite(tmp_path_factory):
    with Azurite(tmp_path_factory.mktemp("azure")) as server:
        yield server.start()


@pytest.fixture(scope="module")
def gcs_server(tmp_path_factory):
    with Gcs(tmp_path_factory.mktemp("gcs")) as server:
        yield server.start()


class Container:
    """Through Microsoft's own client."""

    key = "azure"

    def __init__(self, server):
        self.server, self.name = server, unique("weir")
        login = {"account_name": server.ACCOUNT, "account_key": server.KEY}
        service = BlobServiceClient(
            f"{server.endpoint}/{server.ACCOUNT}",
            login,
            connection_verify=str(server.ca_file),
            use_env_settings=False,
        )
        self.client = service.create_container(self.name)
        self.url = f"abfss://{self.name}@{server.ACCOUNT}.dfs.core.windows.net"
        self.env = {
            "AZURE_STORAGE_SERVICE_ENDPOINT": server.endpoint,
            "AZURE_STORAGE_KEY": server.KEY,
            "SSL_CERT_FILE": str(server.ca_file),
        }

    def put(self, key, body):
        self.client.upload_blob(key, body, overwrite=True)

    def versions(self, prefix):
        return {
            blob.name: blob.etag for blob in self.client.list_blobs(prefix) if not blob.name.endswith("/")
        }

    def get(self, key):
        return self.client.download_blob(key).readall()


class GcsBucket:
    key = "gcs"

    def __init__(self, server):
        self.server, self.name = server, unique("weir")
        call_json("POST", f"{server.endpoint}/storage/v1/b?project=test", {"name": self.name})
        self.objects = f"/storage/v1/b/{self.name}/o"
        self.url = f"gs://{self.name}"
        self.env = {"STORAGE_EMULATOR_HOST": server.endpoint}

    def put(self, key, body):
        url = f"{self.server.endpoint}/upload{self.objects}?uploadType=media&name={quote(key, safe='')}"
        call_json("POST", url, body, {"Content-Type": "application/octet-stream"})

    def versions(self, prefix):
        listed = call_json("GET", f"{self.server.endpoint}{self.objects}?prefix={prefix}")
        return {item["name"]: item["generation"] for item in listed.get("items", [])}

    def get(self, key):
        url = f"{self.server.endpoint}/download{self.objects}/{quote(key, safe='')}?alt=media"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as reply:
            return reply.read()


@pytest.fixture
def container(weir, azurite):
    made = Container(azurite)
    weir.env |= made.env
    return made


@pytest.fixture
def gcs(weir, gcs_server):
    made = GcsBucket(gcs_server)
    weir.env |= made.env
    return made


@pytest.fixture(params=["container", "gcs"])
def place(request):
    return request.getfixturevalue(request.param)


def configure(weir, place, source=False, **more):
    feed = {"source": {place.key: f"{place.url}/in", "every": "1ms"}} if source else {}
    product = {"inputs": {"orders": ["category"]}, "sink": {place.key: f"{place.url}/out"}}
    weir.write("weir.yaml", json.dumps({"feeds": {"orders": feed}, "products": {"sales": product}} | more))


def delivered(place):
    return [place.get(key) for key in sorted(place.versions("out/"))]


def warnings(weir):
    return " ".join(finding["message"] for finding in weir.json("findings")["findings"])


def test_an_incident_runs_from_one_prefix_to_another(weir, place):
    configure(weir, place, source=True)
    for day, name in enumerate(["a b+c", "100%25 &=", "größe/deep", "z"], 1):
        place.put(f"in/{name}/2026-01-0{day}.jsonl", lines(shop.orders(day, renamed=day == 4)))
    place.put("inbox/other.jsonl", b"{}")
    assert [finding["kind"] for finding in weir.json("scan", f"{place.url}/in", status=1)["findings"]] == [
        "field_renamed"
    ]
    weir.run("check", status=None)
    weir.run("check", status=None)
    assert delivered(place) == [lines(shop.orders(day)) for day in (1, 2, 3)]
    assert shop.repair(weir).returncode == 0
    assert [json.loads(line) for line in delivered(place)[3].splitlines()] == shop.orders(4)
    assert len(delivered(place)) == 4

    place.put("in/z/2026-01-04.jsonl", lines(shop.orders(5, count=40)))
    weir.run("check", status=None)
    assert "--replaces z-2026-01-04.jsonl" in warnings(weir)


def test_a_large_object_comes_and_goes_whole(weir, place):
    configure(weir, place, source=True)
    large = lines([record | {"note": "x" * 20_000} for record in shop.orders(1, count=1200)])
    place.put("in/big.jsonl", large)
    weir.run("check")
    assert delivered(place) == [large]


def test_what_is_there_after_a_crash_is_not_written_again(weir, place):
    configure(weir, place)
    shop.ingest(weir, 1)
    weir.run("backup", "saved")
    shop.ingest(weir, 2)
    written = place.versions("out/")
    shutil.rmtree(weir.folder / ".weir")
    weir.run("restore", "saved")
    shop.ingest(weir, 2)
    assert place.versions("out/") == written and len(written) == 2


def test_a_replay_reads_the_archive_and_notices_damage(weir, place):
    configure(weir, place, archive=f"{place.url}/archive", retention={"age": "1ms"})
    for day in (1, 2, 3):
        shop.ingest(weir, day)
    weir.run("check")
    weir.run("replay", "sales", "--from", "start")
    assert delivered(place) == [lines(shop.orders(day)) for day in (1, 2, 3)] * 2
    first = min(place.versions("archive/feed=orders"))
    place.put(first, lines(shop.orders(9)))
    done = weir.run("replay", "sales", "--from", "start", status=None)
    assert "does not match its SHA-256" in done.stdout + done.stderr
    assert len(delivered(place)) == 6


def test_doctor_names_a_missing_bucket_and_leaves_nothing(weir, place):
    configure(weir, place, source=True)
    weir.run("doctor", status=None)
    assert place.versions("") == {}
    place.url = place.url.replace(place.name, "typo")
    configure(weir, place, source=True)
    checks = {check["subject"]: check for check in weir.json("doctor", status=1)["checks"]}
    assert "there is no typo" in checks["source of orders"]["message"]
    assert checks["sink of sales"]["result"] == "failed"


def test_a_blob_in_cold_storage_or_still_empty_does_not_land(weir, container):
    configure(weir, container, source=True)
    for name in "abc":
        container.put(f"in/{name}.jsonl", b"" if name == "c" else lines(shop.orders(ord(name))))
    container.client.get_blob_client("in/a.jsonl").set_standard_blob_tier("Archive")
    weir.run("check")
    assert "a.jsonl is in cold storage" in warnings(weir)
    container.put("in/c.jsonl", lines(shop.orders(3)))
    weir.run("check")
    assert delivered(container) == [lines(shop.orders(day)) for day in (ord("b"), 3)]


def test_a_shared_access_signature_is_used_and_never_shown(weir, container):
    def signature(permission):
        server, expiry = container.server, datetime.now(UTC) + timedelta(days=1)
        return generate_container_sas(
            server.ACCOUNT, container.name, server.KEY, permission=permission, expiry=expiry
        )

    configure(weir, container, azure={"sas_token": "${SAS}"})
    weir.env["SAS"] = signature("rl")
    refused = shop.ingest(weir, 1, status=None)
    assert "cannot write" in refused.stderr and "sig=" not in refused.stderr
    weir.env["SAS"] = signature("rcwdl")
    assert weir.run("check").stderr == ""
    assert delivered(container) == [lines(shop.orders(1))]


def test_azure_takes_a_managed_identity(weir, container):
    now = int(time.time())
    claims = {
        "aud": "https://storage.azure.com",
        "iss": "https://sts.windows.net/x/",
        "iat": now,
        "nbf": now,
        "exp": now + 3600,
    }
    parts = [
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=")
        for part in ({"alg": "none"}, claims)
    ]
    container.put("in/a.jsonl", lines(shop.orders(1)))
    with Receiver() as identity:
        del weir.env["AZURE_STORAGE_KEY"]
        weir.env |= {
            "IDENTITY_ENDPOINT": identity.url,
            "IDENTITY_HEADER": "x",
            "AZURE_TOKEN_CREDENTIALS": "prod",
        }
        identity.answer = lambda _: 403
        assert "cannot list" in weir.run("scan", f"{container.url}/in", status=2).stderr
        token = {"access_token": ".".join(parts) + ".", "expires_on": now + 3600}
        identity.answer = lambda _: (200, {}, json.dumps(token).encode())
        assert weir.json("scan", f"{container.url}/in")["records"] == 30


def test_gcs_takes_the_application_default_credentials(weir, gcs):
    gcs.put("in/a.jsonl", lines(shop.orders(1)))
    logins = set()
    with Receiver() as google, Relay(gcs.server.endpoint) as relay:
        token = {"access_token": "fresh", "token_type": "Bearer", "expires_in": 3600, "id_token": "x"}
        google.answer = lambda _: (200, {}, json.dumps(token).encode())
        relay.answer = lambda exchange: (
            logins.add(exchange.headers.get("authorization")) or exchange.forward()
        )
        user = {
            "type": "authorized_user",
            "client_id": "a",
            "client_secret": "b",
            "refresh_token": "c",
            "token_uri": google.url,
        }
        weir.env["GOOGLE_APPLICATION_CREDENTIALS"] = weir.write("login.json", json.dumps(user))
        configure(weir, gcs, source=True, gcs={"endpoint": relay.endpoint})
        weir.run("check")
    assert delivered(gcs) == [lines(shop.orders(1))]
    assert logins == {"Bearer fresh"}
