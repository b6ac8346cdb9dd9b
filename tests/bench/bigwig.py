"""pyBigWig's side of the signal suite. Arguments: "write PATH INTERVALS SEED", or "read PATH"."""
import json
import pathlib
import sys
import time

import numpy as np
import pyBigWig

# signal.go has the same two.
CHROMOSOMES, BASES_PER_INTERVAL = 20, 150


def write(path: str, intervals: int, seed: int) -> None:
    """Writes a track like one of fold change: intervals of any length without gaps, and values with five decimals."""
    random, count = np.random.default_rng(seed), intervals // CHROMOSOMES
    names, length = [f"chr{c + 1}" for c in range(CHROMOSOMES)], count * BASES_PER_INTERVAL
    file = pyBigWig.open(path, "w")
    file.addHeader([(name, length) for name in names])
    for name in names:
        edges = [0, *np.sort(1 + random.choice(length - 1, count - 1, replace=False)).tolist(), length]
        file.addEntries([name] * count, edges[:-1], ends=edges[1:], values=random.gamma(1, 2, count).round(5).tolist())
    file.close()


def read(path: str) -> None:
    """Times one pass over the intervals, once the file is in the system's cache."""
    pathlib.Path(path).read_bytes()
    file, seconds, checksum = pyBigWig.open(path), 0.0, 0.0
    for name in file.chroms():
        start = time.perf_counter()
        intervals = file.intervals(name)
        seconds += time.perf_counter() - start
        checksum += sum((right - left) * value for left, right, value in intervals)
        del intervals
    json.dump({"read": {"Seconds": seconds, "Checksum": checksum}}, sys.stdout)


{"write": write, "read": read}[sys.argv[1]](sys.argv[2], *map(int, sys.argv[3:]))
