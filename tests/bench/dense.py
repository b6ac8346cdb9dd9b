"""NumPy's side of the dense suite. Arguments: the formulas of A and B, and the number of runs."""
import json
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np

SIDE = 8192


def build(formula: str) -> np.ndarray:
    i, j = np.ogrid[:SIDE, :SIDE]
    return eval(formula, {"i": i, "j": j})


def squares(x: np.ndarray) -> float:
    return (x * x).sum()


def with_neighbours(x: np.ndarray) -> np.ndarray:
    """Adds to each element the ones before and after it on the first axis."""
    total = x.copy(order="K")
    total[1:] += x[:-1]
    total[:-1] += x[1:]
    return total


def window(a: np.ndarray) -> float:
    mean = with_neighbours(with_neighbours(a).T)
    counts = with_neighbours(np.ones(SIDE))
    mean /= counts
    mean /= counts[:, None]
    return squares(mean)


def measure(query: Callable[[], float], runs: int) -> dict[str, float]:
    checksum = query()
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        query()
        times.append(time.perf_counter() - start)
    return {"Seconds": statistics.median(times), "Checksum": checksum}


def main() -> None:
    a, b = build(sys.argv[1]), build(sys.argv[2])
    queries: dict[str, Callable[[], float]] = {
        "between": lambda: a[2048:6144, 2048:6144].sum(),
        "aggregate by row": lambda: squares(a.sum(axis=1)),
        "aggregate by column": lambda: squares(a.sum(axis=0)),
        "regrid 8 by 8": lambda: squares(a.reshape(-1, 8, SIDE).sum(axis=1).reshape(-1, 8).sum(axis=1) / 64),
        "window 3 by 3": lambda: window(a),
        "transpose": lambda: (a.T * np.arange(SIDE, dtype=float)[:, None]).sum(),
        "join": lambda: (a * b).sum(),
    }
    json.dump({name: measure(query, int(sys.argv[3])) for name, query in queries.items()}, sys.stdout)


main()
