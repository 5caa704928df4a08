"""Loads a file for the peers that take pandas frames. Arrow's readers are faster than pandas' own."""

from pathlib import Path

import pandas
import pyarrow
import pyarrow.compute
import pyarrow.csv
import pyarrow.json


def load(path: Path) -> list[pandas.DataFrame]:
    """The records with their objects flattened, and then the items of each array of objects."""
    pyarrow.set_cpu_count(1)
    if path.suffix == ".csv":
        table = pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(use_threads=False))
    else:
        table = pyarrow.json.read_json(path, pyarrow.json.ReadOptions(use_threads=False)).flatten()
    arrays = [field.name for field in table.schema if pyarrow.types.is_list(field.type)]
    items = [pyarrow.table({name: pyarrow.compute.list_flatten(table[name])}).flatten() for name in arrays]
    return [part.to_pandas(use_threads=False) for part in (table.drop_columns(arrays), *items)]
