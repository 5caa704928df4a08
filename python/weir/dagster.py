"""For Dagster: `Definitions(assets=[raw_orders, sales], asset_checks=[gate_check(raw_orders, "sales")])`."""

import re
from typing import Any

from dagster import AssetCheckResult, asset_check

from weir import Client


def gate_check(asset: Any, product: str, client: Client | None = None, *, fresh: str | None = None) -> Any:
    """A check on `asset` that stops the assets below it while the product's gate is shut."""

    def check() -> Any:
        gate = (client or Client()).gate(product, fresh=fresh)
        return AssetCheckResult(passed=gate.open, description=str(gate))

    return asset_check(
        asset=asset, name="weir_" + re.sub(r"\W", "_", product, flags=re.ASCII), blocking=True
    )(check)
