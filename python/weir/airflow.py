"""For Airflow 3: `WeirSensor(task_id="wait", product="sales", config="/srv/weir.yaml") >> build`."""

from collections.abc import Sequence
from typing import Any

from airflow.sdk import BaseSensorOperator

from weir import Client


class WeirSensor(BaseSensorOperator):  # type: ignore[misc]
    """Waits until the product's gate is open. A server's token comes from the worker's WEIR_TOKEN."""

    template_fields: Sequence[str] = ("product", "config", "server")

    def __init__(
        self,
        *,
        product: str,
        config: str | None = None,
        server: str | None = None,
        fresh: str | None = None,
        **more: Any,
    ) -> None:
        super().__init__(**{"mode": "reschedule", **more})  # A hold may last days, and should keep no worker.
        self.product, self.config, self.server, self.fresh = product, config, server, fresh

    def poke(self, context: Any) -> bool:
        gate = Client(self.config, server=self.server).gate(self.product, fresh=self.fresh)
        self.log.info("%s", gate)
        return gate.open
