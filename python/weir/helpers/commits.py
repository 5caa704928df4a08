"""What Delta and Iceberg tables have in common."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass
class Commit:
    id: str
    time: int  # Milliseconds since 1970.
    added: list[str]
    removed: list[str]
    has_news: bool = True  # Not if it only compacts or deletes.
    restates: bool = False  # All of its rows count, also those that it had before.


class Table(Protocol):
    def commits(self, after: str | None) -> list[Commit]:
        """Without `after`, the first adds all that the table then had."""

    def files(self, commit: Commit) -> list[str]: ...

    def exists(self, file: str) -> bool: ...

    def read(self, commit: Commit, files: list[str]) -> tuple[Any, Iterator[Any]]:
        """The table's schema at the commit, and the files' rows under it."""


def s3_settings() -> tuple[str | None, str]:
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    return endpoint, os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or "us-east-1"


def file_system(location: str) -> tuple[Any, Callable[[str], str]]:
    """The file system that a location is in, and what turns a URI there into a path."""
    from pyarrow import fs

    endpoint, region = s3_settings()
    in_bucket = location.startswith("s3://")
    system = fs.S3FileSystem(endpoint_override=endpoint, region=region) if in_bucket else fs.LocalFileSystem()
    return system, lambda uri: uri.split("://", 1)[-1].removeprefix("file:")
