"""Great Expectations on pandas, with the expectations that are nearest to what a scan looks at."""

from collections.abc import Iterator

import great_expectations as gx
import pandas

from bench.peers import frames, timing


def expectations(table: pandas.DataFrame) -> Iterator[object]:
    expect = gx.expectations
    yield expect.ExpectTableRowCountToBeBetween(min_value=1)
    yield expect.ExpectTableColumnsToMatchSet(column_set=list(table.columns))
    for column, kind in table.dtypes.items():
        yield expect.ExpectColumnValuesToNotBeNull(column=column, mostly=0.1)
        yield expect.ExpectColumnUniqueValueCountToBeBetween(column=column, min_value=1)
        if kind.kind in "iuf":
            yield expect.ExpectColumnMinToBeBetween(column=column, min_value=-1e12)
            yield expect.ExpectColumnMaxToBeBetween(column=column, max_value=1e12)
            yield expect.ExpectColumnMeanToBeBetween(column=column, max_value=1e12)
            yield expect.ExpectColumnMedianToBeBetween(column=column, max_value=1e12)
        elif kind.kind == "O":
            yield expect.ExpectColumnValueLengthsToBeBetween(column=column, max_value=100)


def main() -> None:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    asset = context.data_sources.add_pandas("files").add_dataframe_asset("table")
    whole = asset.add_batch_definition_whole_dataframe("whole")

    def check(tables: list[pandas.DataFrame]) -> int:
        for table in tables:
            suite = gx.ExpectationSuite("nearest", expectations=list(expectations(table)))
            result = whole.get_batch({"dataframe": table}).validate(suite)
            if not result.success:
                raise SystemExit(
                    f"expectations failed on healthy data: {result.get_failed_validation_results()}"
                )
        return len(tables[0])

    timing.report("great_expectations", frames.load, check)


if __name__ == "__main__":
    main()
