"""Sums large trades by symbol. Spark reads and groups; a built Zyn filter sees each partition.

    spark-submit job.py FILTER TRADES AMOUNT
"""

import shlex
import sys
from pathlib import Path

from pyspark import SparkFiles
from pyspark.sql import DataFrame, SparkSession


def pipe(rows: DataFrame, executable: Path, arguments: list[str], schema: str) -> DataFrame:
    """Sends the rows through the executable as JSON Lines, and reads its output as `schema`."""
    spark = rows.sparkSession
    context = spark.sparkContext
    context.addFile(str(executable))
    # An executor of its own has added files in its working directory. In local mode there is none.
    is_local = context.master.split("[")[0] == "local"
    program = SparkFiles.get(executable.name) if is_local else f"./{executable.name}"
    lines = rows.selectExpr("to_json(struct(*))").rdd.map(lambda row: row[0])
    answers = lines.pipe(shlex.join([program, *arguments]), checkCode=True)
    return spark.read.json(answers, schema=schema, mode="FAILFAST")


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    executable, path, amount = sys.argv[1:]
    spark = SparkSession.builder.appName("large trades").getOrCreate()
    trades = spark.read.csv(path, header=True)
    trades = trades.selectExpr("symbol", "double(price) as price", "bigint(size) as size")
    deals = pipe(trades, Path(executable), [amount], "symbol string, worth double")
    deals.groupBy("symbol").sum("worth").orderBy("symbol").show()


if __name__ == "__main__":
    main()
