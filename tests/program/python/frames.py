"""Runs in an environment with pandas, Polars, DuckDB and another Arrow than Weir's."""

import sys

import weir


def rows(day, unit=1):
    return [
        {
            "id": day * 100 + n,
            "ts": (1767225600 + day * 86400 + n) * unit,
            "shelf": "a long name " + "abc"[n % 3],
        }
        for n in range(60)
    ]


def table(library, records):
    if library == "polars":
        import polars

        return polars.DataFrame(records).with_columns(
            tags=polars.concat_list("shelf"), kind=polars.col("shelf").cast(polars.Categorical)
        )
    if library == "duckdb":
        import duckdb

        values = ", ".join(str(tuple(row.values())) for row in records)
        return duckdb.connect().sql(
            f"select id, ts::bigint ts, shelf from (values {values}) t(id, ts, shelf)"
        )
    if library == "pandas":
        import pandas

        return pandas.DataFrame(records)
    import pyarrow

    return pyarrow.Table.from_pylist(records)


def main(library):
    days = {f"2026-01-0{day}": table(library, rows(day, 1000 if day == 4 else 1)) for day in (1, 2, 3, 4)}
    [finding] = weir.scan(days).findings
    assert (finding.kind, finding.field, finding.batch) == ("unit_changed", "ts", "2026-01-04"), finding
    client = weir.Client("weir.yaml")
    assert [client.ingest("orders", frame, name=name).held for name, frame in days.items()] == [
        [],
        [],
        [],
        ["times"],
    ]
    assert ("pyarrow" in sys.modules) == (library in ("pandas", "pyarrow"))

    import pyarrow

    def failing():
        yield pyarrow.record_batch({"id": [1]})
        raise OSError("the source is gone")

    try:
        client.ingest(
            "orders", pyarrow.RecordBatchReader.from_batches(pyarrow.schema({"id": "int64"}), failing())
        )
    except weir.WeirError as error:
        print(error)


main(sys.argv[1])
