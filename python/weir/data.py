"""Turns data in memory into files that the program reads."""

import ctypes
import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from weir.program import WeirError, program


class ArrowStream(Protocol):
    """A table of pyarrow, pandas, Polars, DuckDB or any other library with Arrow's stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Location = str | os.PathLike[str]
Rows = ArrowStream | Sequence[Mapping[str, Any]]


def is_rows(data: object) -> bool:
    if isinstance(data, list | tuple):
        return all(isinstance(row, Mapping) for row in data)
    return hasattr(data, "__arrow_c_stream__")


@cache
def stream_writer() -> Callable[[object, bytes], bytes | None]:
    folder = program().resolve().parent
    places = [folder.parent / "lib/weir/libweir_stream.so", folder / "libweir_stream.so"]
    found = next((place for place in places if place.exists()), None)
    if found is None:
        raise WeirError(f"{program()} came without libweir_stream.so; install the wheel, or pass a path")
    write = ctypes.CDLL(str(found)).WeirWriteStream
    write.argtypes, write.restype = [ctypes.c_void_p, ctypes.c_char_p], ctypes.c_char_p
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return lambda capsule, path: write(pointer(capsule, b"arrow_array_stream"), path)


def save(data: Any, path: Path) -> Path:
    """A list of records becomes JSON Lines, and a table Arrow's IPC format."""
    if not is_rows(data):
        raise TypeError(
            f"give a path, a list of records or a table with __arrow_c_stream__, not {type(data).__name__}"
        )
    if isinstance(data, list | tuple):
        path.write_text("".join(json.dumps(dict(row), default=str) + "\n" for row in data))
    elif problem := stream_writer()(data.__arrow_c_stream__(), bytes(path)):
        raise WeirError(f"the table cannot be read: {problem.decode(errors='replace')}")
    return path
