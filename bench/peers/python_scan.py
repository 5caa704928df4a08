"""Times weir.scan of a table and `weir scan` of its file, in turns. usage: PARQUET ARROW REPEATS"""

import json
import sys
from statistics import median
from time import perf_counter

import weir
from pyarrow import feather, parquet

if __name__ == "__main__":
    table = parquet.read_table(sys.argv[1])
    feather.write_feather(table, sys.argv[2], compression="uncompressed")
    seconds: dict[str, list[float]] = {"call": [], "command": []}
    for _ in range(int(sys.argv[3])):
        for name, data in (("call", table), ("command", sys.argv[2])):
            start = perf_counter()
            records = weir.scan(data).records
            seconds[name].append(perf_counter() - start)
            assert records == len(table)
    print(json.dumps({name: median(times) for name, times in seconds.items()}))
