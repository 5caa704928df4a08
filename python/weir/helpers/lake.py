"""Gives the commits of a Delta or Iceberg table as Parquet files, one after another, and then their index.

The request is {format, location, after, most}. The index is a JSON array of {id, time, added, removed},
where the last two are ranges of bytes, and its length follows it in sixteen digits.
"""

import json
import sys
from collections.abc import Iterable
from typing import Any

from weir.helpers import run
from weir.helpers.commits import Commit, Table

GROUP_BYTES = 16 << 20


def readable(table: Table, after: str | None) -> list[Commit]:
    """Old files are deleted in time. A first reading then starts with the table as it was after that."""
    commits = table.commits(after)
    gone = {file for commit in commits for file in commit.removed if not table.exists(file)}
    if after is None and gone:
        commits = commits[max(at for at, commit in enumerate(commits) if gone & set(commit.removed)) :]
        commits[0] = Commit(commits[0].id, commits[0].time, table.files(commits[0]), [])
    commits = [commit for commit in commits if commit.has_news and commit.added]
    lost = [c for c in commits if gone & {*c.added, *([] if c.restates else c.removed)}]
    if lost:
        raise LookupError(
            f"files of commit {lost[0].id} were deleted before Weir read them; "
            f"set `after: {lost[-1].id}` to go on without the commits up to there"
        )
    return commits


class Output:
    """Standard output, as a file that knows its place."""

    closed = False

    def __init__(self) -> None:
        self.place = 0

    def write(self, data: bytes) -> int:
        self.place += len(data)
        return sys.stdout.buffer.write(data)

    def parquet(self, schema: Any, batches: Iterable[Any]) -> list[int]:
        import pyarrow
        from pyarrow import parquet

        start, group = self.place, []
        with parquet.ParquetWriter(self, schema) as writer:
            size = 0
            for batch in batches:
                group.append(batch)
                if (size := size + batch.nbytes) > GROUP_BYTES:
                    writer.write_table(pyarrow.Table.from_batches(group, schema))
                    group, size = [], 0
            if group:
                writer.write_table(pyarrow.Table.from_batches(group, schema))
        return [start, self.place]


def open_table(kind: str, location: str) -> Table:
    if kind == "delta":
        from weir.helpers.delta import Delta

        return Delta(location)
    from weir.helpers.iceberg import Iceberg

    return Iceberg(location)


def write_commits(request: dict[str, Any]) -> None:
    table = open_table(request["format"], request["location"])
    output, index = Output(), []
    for commit in readable(table, request["after"])[: request["most"]]:
        added = output.parquet(*table.read(commit, commit.added))
        rewrites = commit.removed and not commit.restates
        removed = output.parquet(*table.read(commit, commit.removed)) if rewrites else None
        index.append({"id": commit.id, "time": commit.time, "added": added, "removed": removed})
    text = json.dumps(index)
    output.write(f"{text}{len(text):016}".encode())


if __name__ == "__main__":
    run(write_commits, lambda request: request["format"])
