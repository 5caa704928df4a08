"""Posts the reference incident's lineage with the real OpenLineage client. usage: emit_openlineage.py URL"""

import sys
import uuid
from datetime import UTC, datetime

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import column_lineage_dataset as columns
from openlineage.client.facet_v2 import ownership_dataset as ownership
from openlineage.client.transport.http import HttpCompression, HttpConfig, HttpTransport

ORDERS = ("kafka://broker:9092", "orders")
STAGED = ("snowflake://shop", "stg_orders")
client = OpenLineageClient(
    transport=HttpTransport(HttpConfig(url=sys.argv[1], compression=HttpCompression.GZIP))
)


def run_job(source, table, made_from, filters=()):
    """The inputs go with START and the column lineage with COMPLETE."""
    steering = [columns.Transformation(type="INDIRECT", subtype="FILTER")]
    direct = [columns.Transformation(type="DIRECT", subtype="IDENTITY")]
    facets = {
        "columnLineage": columns.ColumnLineageDatasetFacet(
            fields={
                own: columns.Fields([columns.InputField(*source, theirs, direct)])
                for own, theirs in made_from.items()
            },
            dataset=[columns.InputField(*source, name, steering) for name in filters],
        ),
        "ownership": ownership.OwnershipDatasetFacet([ownership.Owner(f"user:{table}@example.com")]),
    }
    run = Run(str(uuid.uuid4()))
    for state, datasets in (
        (RunState.START, {"inputs": [InputDataset(*source)]}),
        (RunState.COMPLETE, {"outputs": [OutputDataset(STAGED[0], table, facets=facets)]}),
    ):
        now = datetime.now(UTC).isoformat()
        client.emit(RunEvent(eventType=state, eventTime=now, run=run, job=Job("etl", table), **datasets))


run_job(ORDERS, "stg_orders", {"cat": "category_code", "amt": "amount", "sku": "sku"})
run_job(STAGED, "category_sales", {"category": "cat", "total": "amt"})
run_job(STAGED, "revenue", {"total": "amt"})
run_job(ORDERS, "stock", {"item": "sku"})
run_job(STAGED, "book_revenue", {"total": "amt"}, filters=["cat"])
