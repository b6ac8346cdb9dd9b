"""Counts JSON events in windows with Spark Structured Streaming, and prints the seconds and a summary of each run.

Arguments: a folder of files with an event on each line, and the names of the keys to group by, one for each run.
"""

import sys
import tempfile
import time

from pyspark.sql import SparkSession, functions


def count_windows(spark: SparkSession, folder: str, key: str, table: str) -> str:
    """Run one query until it has read the folder, and return its line of results."""
    events = spark.readStream.schema("ts long, page string, visitor long, ms long").json(folder)
    timed = events.withColumn("at", functions.timestamp_millis("ts")).withWatermark("at", "0 seconds")
    # Spark's windows hold their start, and arrayd's their end.
    counts = timed.groupBy(functions.window("at", "10 seconds", "10 seconds", "1 millisecond"), key).count()
    with tempfile.TemporaryDirectory() as checkpoints:
        writer = counts.writeStream.format("memory").queryName(table).option("checkpointLocation", checkpoints)
        start = time.perf_counter()
        writer.trigger(availableNow=True).start().awaitTermination()
        seconds = time.perf_counter() - start
    summary = spark.sql(f"select count(*), sum(count), sum(count * count) from {table}").collect()[0]
    return " ".join(map(str, ["result", seconds, *summary]))


def main() -> None:
    """Print a line for each key, and then one that ends the output."""
    spark = SparkSession.builder.getOrCreate()
    for run, key in enumerate(sys.argv[2:]):
        print(count_windows(spark, sys.argv[1], key, f"run{run}"), flush=True)
    print("finished", flush=True)


if __name__ == "__main__":
    main()
