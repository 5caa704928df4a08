"""MinIO and SeaweedFS, which check every signature. They come from conda-forge."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import boto3
import pytest
import shop
from buckets import connection, keys, objects
from peers import eventually
from servers import S3, Server
from servers.server import HOST
from serving import lines


def conda_program(package, name):
    if not shutil.which("micromamba"):
        pytest.skip(f"needs micromamba, to install {package}")
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "weir"
    folder = Path(os.environ.get("WEIR_CACHE", cache)) / "conda" / package
    if not (folder / "bin" / name).exists():
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", package], check=True
        )
    return folder / "bin" / name


class Imitation(Server):
    @property
    def client(self):
        login = {"aws_access_key_id": S3.ACCESS_KEY, "aws_secret_access_key": S3.SECRET_KEY}
        return boto3.client("s3", endpoint_url=f"http://{HOST}:{self.port}", region_name=S3.REGION, **login)

    def is_ready(self):
        try:
            self.client.create_bucket(Bucket="lake")
        except Exception:
            return False
        return True


class Minio(Imitation):
    NAME = "minio"

    def prepare(self):
        settings = [
            f"MINIO_ROOT_USER={S3.ACCESS_KEY}",
            f"MINIO_ROOT_PASSWORD={S3.SECRET_KEY}",
            "MINIO_UPDATE=off",
            "MINIO_BROWSER=off",
        ]
        return [
            "env",
            *settings,
            conda_program("minio-server", "minio"),
            "server",
            "--address",
            f"{HOST}:{self.port}",
            "data",
        ]


class Seaweed(Imitation):
    NAME = "seaweed"
    PORTS = ("main", "master", "volume", "filer", "main_grpc", "master_grpc", "volume_grpc", "filer_grpc")

    def prepare(self):
        credentials = [{"accessKey": S3.ACCESS_KEY, "secretKey": S3.SECRET_KEY}]
        identity = {"name": "weir", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        ports = [
            f"-{name.replace('main', 's3').replace('_grpc', '')}.port{'.grpc' * name.endswith('grpc')}={port}"
            for name, port in self.ports.items()
        ]
        options = f"-dir=. -ip={HOST} -ip.bind={HOST} -s3 -s3.config=s3.json -s3.port.iceberg=0"
        options += " -master.telemetry=false -master.volumeSizeLimitMB=100"
        return [conda_program("seaweedfs", "weed"), "server", *options.split(), *ports]


@pytest.mark.parametrize("kind", [Minio, Seaweed])
def test_a_source_a_sink_and_the_archive(weir, tmp_path_factory, kind):
    with kind(tmp_path_factory.mktemp("s3")) as server:
        s3 = server.start().client
        sent = {
            "a b+c.jsonl": lines(shop.orders(1)),
            "100%25 &=?#.jsonl": lines(shop.orders(2)),
            "größe ~*'(<x>).jsonl": lines(
                [record | {"note": "x" * 20_000} for record in shop.orders(3, count=900)]
            ),
        }
        for name, body in sent.items():
            s3.put_object(Bucket="lake", Key=f"in put/{name}", Body=body)
        access = connection(f"http://{HOST}:{server.port}", secret_key="${SECRET}")
        weir.write(
            "weir.yaml",
            f"""
            s3: {access}
            archive: s3://lake/archive
            feeds: {{orders: {{source: {{s3: s3://lake/in put, every: 1ms}}}}}}
            products: {{sales: {{inputs: {{orders: [category]}}, sink: {{s3: s3://lake/out+put}}}}}}
            """,
        )
        weir.env["SECRET"] = "wrong"
        assert "SignatureDoesNotMatch" in weir.run("doctor", status=1).stdout
        weir.env["SECRET"] = S3.SECRET_KEY
        assert weir.run("doctor", status=None).stdout.count("can be written") == 2
        weir.run("check")
        assert {key.split("-", 2)[2]: body for key, body in objects(s3, "lake", "out+put/").items()} == sent
        eventually(lambda: len(keys(s3, "lake", "archive/feed=orders")) == 3)
