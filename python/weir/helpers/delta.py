"""A Delta table, through deltalake."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import pyarrow
from deltalake import DeltaTable
from pyarrow import dataset, fs

from weir.helpers.commits import Commit, file_system, s3_settings

WITHOUT_NEWS = {"DELETE", "OPTIMIZE", "REORG", "FSCK"}
KNOWN_FEATURES = {
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "v2Checkpoint",
    "vacuumProtocolCheck",
}
PHYSICAL_NAME = b"delta.columnMapping.physicalName"


def named(field: Any, physical: bool) -> Any:
    """Under column mapping, files have other names than the table."""
    kind = field.type
    if pyarrow.types.is_struct(kind):
        kind = pyarrow.struct([named(member, physical) for member in kind])
    elif pyarrow.types.is_map(kind):
        kind = pyarrow.map_(named(kind.key_field, physical), named(kind.item_field, physical))
    elif pyarrow.types.is_list(kind):
        kind = pyarrow.list_(named(kind.value_field, physical))
    name = (field.metadata or {}).get(PHYSICAL_NAME, b"").decode() if physical else ""
    return pyarrow.field(name or field.name, kind, field.nullable)


class Delta:
    def __init__(self, location: str) -> None:
        endpoint, region = s3_settings()
        options = {"region": region} | ({"endpoint": endpoint, "allow_http": "true"} if endpoint else {})
        self.table = DeltaTable(location, storage_options=options if location.startswith("s3://") else None)
        if unknown := set(self.table.protocol().reader_features or ()) - KNOWN_FEATURES:
            raise ValueError(f"it needs a reader with the Delta feature {', '.join(sorted(unknown))}")
        self.system, self.path = file_system(location)
        self.root = self.path(location)
        self.partitions: dict[str, dict[str, Any]] = {}  # By file.

    def files_at(self, version: int) -> set[str]:
        self.table.load_as_version(version)
        actions = pyarrow.table(self.table.get_add_actions())
        files = [self.full(path) for path in actions["path"].to_pylist()]
        if "partition" in actions.column_names:
            self.partitions.update(zip(files, actions["partition"], strict=True))
        return set(files)

    def full(self, path: str) -> str:
        return self.path(unquote(path)) if ":/" in path else f"{self.root}/{unquote(path)}"

    def commits(self, after: str | None) -> list[Commit]:
        newest = self.table.version()
        if after is not None and int(after) > newest:
            raise LookupError(
                f"it has no version {after}, so it was made anew; set `after: -1` to read it all"
            )
        count = None if after is None else newest - int(after)
        history = sorted(self.table.history(count), key=lambda entry: entry["version"]) if count != 0 else []
        before = self.files_at(int(after)) if history and after is not None and int(after) >= 0 else set()
        commits: list[Commit] = []
        for entry in history:
            try:
                files = self.files_at(entry["version"])
            except Exception:
                if after is not None or commits or entry is history[-1]:
                    raise
                continue  # The log was trimmed, and can be read from its next checkpoint.
            has_news = entry.get("operation") not in WITHOUT_NEWS or not (commits or after)
            overwrites = str(entry.get("operationParameters", {}).get("mode")).lower() == "overwrite"
            added, removed = sorted(files - before), sorted(before - files)
            commits.append(
                Commit(str(entry["version"]), entry["timestamp"], added, removed, has_news, overwrites)
            )
            before = files
        return commits

    def files(self, commit: Commit) -> list[str]:
        return sorted(self.files_at(int(commit.id)))

    def exists(self, file: str) -> bool:
        return bool(self.system.get_file_info(file).type == fs.FileType.File)

    def read(self, commit: Commit, files: list[str]) -> tuple[Any, Iterator[Any]]:
        self.table.load_as_version(int(commit.id))
        declared = pyarrow.schema(self.table.schema().to_arrow())
        schema, stored = (
            pyarrow.schema(named(field, physical) for field in declared) for physical in (False, True)
        )
        kept = {}
        if "deletionVectors" in (self.table.protocol().reader_features or ()):
            vectors = pyarrow.table(self.table.deletion_vectors())
            paths = map(self.full, vectors["filepath"].to_pylist())
            kept = dict(zip(paths, vectors["selection_vector"], strict=True))

        def rows(file: str) -> Iterator[Any]:
            partition, done = self.partitions.get(file, {}), 0
            fragment = dataset.ParquetFileFormat().make_fragment(file, self.system)
            for batch in fragment.to_batches(schema=stored, use_threads=False, batch_readahead=1):
                columns = []
                for field, in_file, column in zip(schema, stored, batch.columns, strict=True):
                    key = next((name for name in (field.name, in_file.name) if name in partition), None)
                    column = pyarrow.repeat(partition[key], len(batch)).cast(field.type) if key else column
                    columns.append(column.view(field.type))
                whole = pyarrow.record_batch(columns, schema=schema)
                yield whole.filter(kept[file].values.slice(done, len(batch))) if file in kept else whole
                done += len(batch)

        return schema, (batch for file in files for batch in rows(file))
