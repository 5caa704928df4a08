"""An Iceberg table, through pyiceberg and without its catalog."""

import re
from collections.abc import Iterator
from typing import Any

from pyarrow import fs
from pyiceberg.expressions import AlwaysTrue
from pyiceberg.io.pyarrow import ArrowScan, schema_to_pyarrow
from pyiceberg.table import StaticTable
from pyiceberg.table.snapshots import ancestors_of

from weir.helpers.commits import Commit, file_system, s3_settings

WITHOUT_NEWS = {"delete", "replace"}


class Iceberg:
    def __init__(self, location: str) -> None:
        self.system, self.path = file_system(location)
        endpoint, region = s3_settings()
        properties = {"s3.region": region} | ({"s3.endpoint": endpoint} if endpoint else {})
        metadata = location if location.endswith(".metadata.json") else self.newest_metadata(location)
        self.table = StaticTable.from_metadata(metadata, properties)
        self.tasks: dict[str, Any] = {}  # By file, as of the last snapshot that was listed.

    def newest_metadata(self, location: str) -> str:
        listed = self.system.get_file_info(fs.FileSelector(f"{self.path(location)}/metadata"))
        found = [
            (int(number[1]), info.mtime_ns, info.base_name)
            for info in listed
            if (number := re.fullmatch(r"v?(\d+)\b.*\.metadata\.json", info.base_name))
        ]
        if not found:
            raise LookupError("it has no metadata file")
        return f"{location}/metadata/{max(found)[2]}"

    def files_at(self, snapshot: str) -> set[str]:
        tasks = {
            task.file.file_path: task for task in self.table.scan(snapshot_id=int(snapshot)).plan_files()
        }
        self.tasks |= tasks
        return set(tasks)

    def commits(self, after: str | None) -> list[Commit]:
        snapshots = list(ancestors_of(self.table.current_snapshot(), self.table.metadata))[::-1]
        ids = [str(snapshot.snapshot_id) for snapshot in snapshots]
        if after is not None and after not in ids and after != "-1":
            raise LookupError(
                f"the snapshot {after}, which Weir read last, has expired or was rolled back; "
                "set `after` to the id of the snapshot to go on from"
            )
        snapshots = snapshots[ids.index(after) + 1 :] if after in ids else snapshots
        before = self.files_at(after) if snapshots and after in ids else set()
        commits: list[Commit] = []
        for snapshot in snapshots:
            name = str(snapshot.snapshot_id)
            files = self.files_at(name)
            operation = snapshot.summary.operation.value if snapshot.summary else ""
            has_news = operation not in WITHOUT_NEWS or not (commits or after in ids)
            added, removed = sorted(files - before), sorted(before - files)
            commits.append(Commit(name, snapshot.timestamp_ms, added, removed, has_news))
            before = files
        return commits

    def files(self, commit: Commit) -> list[str]:
        return sorted(self.files_at(commit.id))

    def exists(self, file: str) -> bool:
        return bool(self.system.get_file_info(self.path(file)).type == fs.FileType.File)

    def read(self, commit: Commit, files: list[str]) -> tuple[Any, Iterator[Any]]:
        self.files_at(commit.id)  # Rows that later commits deleted still count.
        projection = self.table.scan(snapshot_id=int(commit.id)).projection()
        schema = schema_to_pyarrow(projection, include_field_ids=False)
        scan = ArrowScan(self.table.metadata, self.table.io, projection, AlwaysTrue())
        return schema, (
            batch.cast(schema) for file in files for batch in scan.to_record_batches([self.tasks[file]])
        )
