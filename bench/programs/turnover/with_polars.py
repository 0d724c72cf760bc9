import sys

import polars as pl

query = (
    pl.scan_csv(sys.argv[1])
    .filter(pl.col("size") > 100)
    .group_by("symbol")
    .agg((pl.col("price") * pl.col("size")).sum())
    .sort("symbol")
)
for symbol, turnover in query.collect(engine="streaming").iter_rows():
    print(f"{symbol} {turnover / 1e6:.2f}")
