"""CPU time to read a file of ratings, as a multiple of what pandas takes to parse it with no checks.

python benchmarks/reading.py 10000000
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from recloop.data.ratings.read import read_ratings


def cpu_seconds(read, path):
    start = time.process_time()
    read(path)
    return time.process_time() - start


if __name__ == "__main__":
    rows, rng = int(sys.argv[1]), np.random.default_rng(0)
    ranges = {"user": (0, 100_000), "item": (0, 30_000), "rating": (1, 6), "time": (10**9, 2 * 10**9)}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "ratings.csv"
        csv.write_csv(pa.table({name: rng.integers(*ends, rows) for name, ends in ranges.items()}), path)
        ours, theirs = cpu_seconds(read_ratings, path), cpu_seconds(pd.read_csv, path)
    print(f"{rows:,} rows: {ours:.1f} s, which is {ours / theirs:.1f} times pandas's {theirs:.1f} s")
