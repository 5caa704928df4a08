"""whylogs' default profile: counts, types, distribution, cardinality and frequent items of each column."""

import pandas
import whylogs

from bench.peers import frames, timing


def check(tables: list[pandas.DataFrame]) -> int:
    summaries = [whylogs.log(table).view().to_pandas() for table in tables]
    return int(summaries[0]["counts/n"].max())


if __name__ == "__main__":
    timing.report("whylogs", frames.load, check)
