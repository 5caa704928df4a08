"""One file for each benchmark. Each has a `run(bench)` that yields tables."""
