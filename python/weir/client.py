"""The calls."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from weir.data import Location, Rows, is_rows, save
from weir.program import run
from weir.results import Gate, Incident, Inspection, Scan, Status


def scan(
    data: Location | Rows | Sequence[Location | Rows] | Mapping[str, Rows],
    *,
    time: str | None = None,
    table: str | None = None,
    since: str | None = None,
    read: Mapping[str, Any] | None = None,
    sensitive: Sequence[str] = (),
    threads: int | None = None,
) -> Scan:
    """Finds the changes in a feed, with no configuration and no state.

    `data` is a path or URL, one table, a list of those in their order, or tables by name. A date in a
    name dates its batch. The other arguments are the options of `weir scan`.
    """
    named: Mapping[str, Any]
    if isinstance(data, Mapping):
        named = data
    elif isinstance(data, list | tuple) and not is_rows(data):
        named = {f"batch-{place + 1}": one for place, one in enumerate(data)}
    else:
        named = {"data": data}
    with TemporaryDirectory(prefix="weir.") as folder:
        paths = [
            os.fspath(
                one
                if isinstance(one, str | os.PathLike)
                else save(one, Path(folder, str(name).replace("/", "-")))
            )
            for name, one in named.items()
        ]
        options = {"time": time, "table": table, "since": since, "threads": threads}
        options |= {"read": json.dumps(read) if read else None, "sensitive": ",".join(sensitive) or None}
        return Scan.of(run("scan", paths, options))


class Client:
    """Works on the state that `config` names, or on a `server` with a `token`, which WEIR_TOKEN may hold."""

    def __init__(
        self, config: Location | None = None, *, server: str | None = None, token: str | None = None
    ) -> None:
        if isinstance(config, str) and config.startswith(("http://", "https://")):
            config, server = None, config
        self._options = {"server": server} if server else {"config": os.path.abspath(config or "weir.yaml")}
        self._environment = {"WEIR_TOKEN": token} if token else {}

    def _run(
        self, command: str, *arguments: str, stdin: IO[bytes] | None = None, **options: object
    ) -> dict[str, Any]:
        return run(
            command, arguments, {**self._options, **options}, environment=self._environment, stdin=stdin
        )

    def ingest(
        self, feed: str, data: Location | Rows, *, name: str | None = None, replaces: str | None = None
    ) -> Inspection:
        """Lands, inspects and delivers. The same `name` and data again land once."""
        if isinstance(data, str | os.PathLike):
            return Inspection.of(self._run("ingest", feed, os.fspath(data), name=name, replaces=replaces))
        with (
            TemporaryDirectory(prefix="weir.") as folder,
            save(data, Path(folder, "data")).open("rb") as file,
        ):
            return Inspection.of(self._run("ingest", feed, "-", stdin=file, name=name, replaces=replaces))

    def gate(self, product: str, *, fresh: str | None = None) -> Gate:
        """Whether the product may run. With `fresh="1d"`, its inputs must have been inspected since."""
        return Gate.of(self._run("gate", product, fresh=fresh))

    def status(self) -> Status:
        return Status.of(self._run("status"))

    def incidents(self, *, open: bool = False) -> list[Incident]:
        """Oldest first. With `open`, only those that are not resolved."""
        return [Incident.of(one) for one in self._run("incident list", open=open)["incidents"]]

    def incident(self, id: str | int) -> Incident:
        return Incident.of(self._run("incident show", str(id)))
