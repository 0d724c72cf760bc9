import sys

import duckdb

query = "select symbol, sum(price * size) from read_csv(?) where size > 100 group by symbol order by symbol"
duckdb.execute("set enable_progress_bar = false")
for symbol, turnover in duckdb.execute(query, [sys.argv[1]]).fetchall():
    print(f"{symbol} {turnover / 1e6:.2f}")
