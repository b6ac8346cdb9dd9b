"""The peers of correlate in the samples suite. Arguments: the formula of a value, the number of runs, and a pattern for the rows to measure."""
import json
import re
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.stats import rankdata

SAMPLES, REGIONS = 200, 100_000


def measure(correlate: Callable[[], np.ndarray], runs: int) -> dict[str, float]:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        correlations = correlate()
        times.append(time.perf_counter() - start)
    return {"Seconds": statistics.median(times), "Checksum": (np.triu(correlations, 1) ** 2).sum()}


def main() -> None:
    samples, regions = np.ogrid[:SAMPLES, :REGIONS]
    matrix = eval(sys.argv[1], {"i": samples * 13, "j": regions})
    gappy = pd.DataFrame(np.where(matrix < 0.3, np.nan, matrix).T)
    peers: dict[str, Callable[[], np.ndarray]] = {
        "Pearson, NumPy": lambda: np.corrcoef(matrix),
        "Spearman, SciPy and NumPy": lambda: np.corrcoef(rankdata(matrix, axis=1)),
        "Pearson with nulls, pandas": lambda: gappy.corr().to_numpy(),
    }
    json.dump({name: measure(peer, int(sys.argv[2])) for name, peer in peers.items() if re.search(sys.argv[3], name)}, sys.stdout)


main()
