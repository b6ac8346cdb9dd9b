"""TileDB's side of the grids suite. Arguments: a .npy file, a folder to work in, and the number of runs."""
import json
import os
import shutil
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import tiledb

SOURCE, FOLDER, RUNS = sys.argv[1], sys.argv[2], int(sys.argv[3])
ARRAY, SAVED = os.path.join(FOLDER, "array"), os.path.join(FOLDER, "saved.npy")
DAYS_IN_TILE = 20


def create(shape: tuple[int, ...]) -> None:
    """Makes an empty array with TileDB's defaults, which compress nothing."""
    shutil.rmtree(ARRAY, ignore_errors=True)
    tiles = (DAYS_IN_TILE, *shape[1:])
    dims = [tiledb.Dim(name, domain=(0, length - 1), tile=tile, dtype=np.int32) for name, length, tile in zip("ijk", shape, tiles, strict=True)]
    tiledb.Array.create(ARRAY, tiledb.ArraySchema(domain=tiledb.Domain(*dims), attrs=[tiledb.Attr("value", dtype=np.float32)]))


def write(grid: np.ndarray) -> np.ndarray:
    with tiledb.open(ARRAY, "w") as array:
        array[:] = grid
    return grid


def read() -> np.ndarray:
    with tiledb.open(ARRAY) as array:
        return array[:]["value"]


def save() -> np.ndarray:
    """Leaves the file on the disk, as arrayd export does."""
    grid = read()
    with open(SAVED, "wb") as file:
        np.save(file, grid)
        os.fsync(file.fileno())
    return grid


def remove_saved() -> None:
    if os.path.exists(SAVED):
        os.remove(SAVED)


def measure(task: Callable[[], np.ndarray], before: Callable[[], None] = lambda: None) -> dict[str, float]:
    times = []
    for _ in range(1 + RUNS):
        before()
        start = time.perf_counter()
        result = task()
        times.append(time.perf_counter() - start)
        checksum = float(result.sum(dtype=np.float64))
        del result
    return {"Seconds": statistics.median(times[1:]), "Checksum": checksum}


def main() -> None:
    os.mkdir(FOLDER)
    grid = np.load(SOURCE)
    results = {
        "write": measure(lambda: write(grid), lambda: create(grid.shape)),
        "read": measure(read),
        "save": measure(save, remove_saved),
        "mean": measure(lambda: read().mean(axis=0, dtype=np.float64)),
    }
    shutil.rmtree(FOLDER)
    json.dump(results, sys.stdout)


main()
