"""Weir beside its peers. Run by `make bench`; docs/performance.md gives the method."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "scripts"))  # For `servers`.
