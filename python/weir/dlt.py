"""For dlt: `pipeline.run(orders().add_step(inspect("orders", "warehouse")))`."""

from collections.abc import Callable
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from weir import Client, Refused
from weir.data import save

AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")  # Digits in a name could read as a date.


def inspect(feed: str, product: str, client: Client | None = None) -> Callable[[Any], Any]:
    """A step that lands each page, and fails the extraction while the product's gate is shut.

    dlt then loads nothing and keeps its cursor. A page that it extracts again lands once.
    """
    weir = client or Client()

    def step(page: Any) -> Any:
        if isinstance(page, dict):
            raise TypeError("Weir judges pages, not single records: yield lists or tables from the resource")
        with (
            TemporaryDirectory(prefix="weir.") as folder,
            save(page, Path(folder, "page")).open("rb") as file,
        ):
            digest = file_digest(file, "sha256").hexdigest()[:24].translate(AS_LETTERS)
            weir.ingest(feed, file.name, name=f"page-{digest}")
        if not (gate := weir.gate(product)):
            raise Refused(str(gate))
        return page

    return step
