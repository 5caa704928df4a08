"""Delta and Iceberg tables in a bucket, written by their own libraries."""

import subprocess

import pytest
from harness import python_env

WRITE = """
import os, sys, deltalake, pyarrow
from pyiceberg.catalog.sql import SqlCatalog
kind, location = sys.argv[1:]
for day in range(3):
    rows = pyarrow.table({"id": [day * 2, day * 2 + 1], "shelf": ["a b", "c"]})
    if kind == "delta":
        options = {"partition_by": ["shelf"], "storage_options": {"allow_http": "true"}}
        deltalake.write_deltalake(location, rows, mode="append", **options)
    else:
        bucket = {"s3.endpoint": os.environ["AWS_ENDPOINT_URL"], "s3.region": os.environ["AWS_REGION"]}
        catalog = SqlCatalog("test", uri="sqlite:///catalog", **bucket)
        catalog.create_namespace_if_not_exists("shop")
        catalog.create_table_if_not_exists("shop.orders", rows.schema, location=location).append(rows)
os._exit(0)
"""


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
def test_a_table_in_a_bucket_is_read_commit_by_commit(weir, s3_server, bucket, kind):
    weir.env |= {
        "AWS_ENDPOINT_URL": s3_server.endpoint,
        "AWS_REGION": s3_server.REGION,
        "AWS_ACCESS_KEY_ID": s3_server.ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": s3_server.SECRET_KEY,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    location = f"s3://{bucket}/orders"
    write = [python_env("columnar") / "python", "-c", WRITE, kind, location]
    subprocess.run(write, env=weir.env, cwd=weir.folder, check=True)
    assert weir.json("scan", location)["batches"] == 3

    product = "{inputs: {orders: '*'}, sink: {directory: out/p, format: jsonl}}"
    weir.write(
        "weir.yaml", f"feeds: {{orders: {{source: {{{kind}: '{location}'}}}}}}\nproducts: {{p: {product}}}"
    )
    weir.run("check")
    assert sorted(weir.delivered("p", "orders"), key=lambda row: row["id"]) == [
        {"id": n, "shelf": ["a b", "c"][n % 2]} for n in range(6)
    ]
