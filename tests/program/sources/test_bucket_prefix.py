"""A bucket's prefix in the place of a folder, and Parquet on a bucket sink."""

import re
import urllib.request

import pytest
from harness import NO_CLOUD_LOGIN
from servers import S3


@pytest.fixture
def lake(weir, tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as server:
        server.start().create_bucket("lake")
        weir.env = {name: value for name, value in weir.env.items() if not name.startswith("AWS_")}
        weir.env |= NO_CLOUD_LOGIN | {
            "AWS_ENDPOINT_URL": server.endpoint,
            "AWS_ACCESS_KEY_ID": S3.ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": S3.SECRET_KEY,
        }

        def put(key, body):
            headers = {"Content-Type": "text/csv"}
            request = urllib.request.Request(f"{server.endpoint}/lake/{key}", body, headers, method="PUT")
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60).close()

        yield put


def test_a_prefix_is_read_like_a_folder_and_leaves_as_parquet(weir, lake):
    for day in range(1, 5):
        rows = "".join(f"{day}{n:02},c{n % 4}\n" for n in range(40))
        lake(f"sales/dt=2026-01-0{day}/data_0.csv", f"id,{'shelf' if day < 4 else 'rack'}\n{rows}".encode())
    lake("sales/_SUCCESS", b"done")
    (found,) = weir.json("scan", "s3://lake/sales", status=1)["findings"]
    assert (found["kind"], found["batch"]) == ("field_renamed", "dt=2026-01-04-data_0.csv")
    assert found["path"] == "s3://lake/sales/dt=2026-01-04/data_0.csv"
    (feed,) = weir.json("init", "s3://lake/sales/")["feeds"]
    assert feed["learn"] == "weir learn sales s3://lake/sales/"

    product = "{inputs: {sales: '*'}, sink: {s3: 's3://lake/out', format: parquet}}"
    weir.write("weir.yaml", f"{{feeds: {{sales: {{}}}}, products: {{p: {product}}}}}")
    assert weir.json("learn", "sales", "s3://lake/sales/dt=2026-01-01")["records"] == 40
    weir.run("ingest", "sales", "s3://lake/sales/dt=2026-01-02")
    written = weir.json("scan", "s3://lake/out", "--read", "{format: parquet}")
    assert written["records"] == 40
    assert re.fullmatch(r"[-0-9]+dt=2026-01-02-data_0\.parquet", written["timeline"][0]["name"])
