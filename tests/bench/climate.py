"""Both sides of the climate suite.

Given a folder and a seed, it writes the grid there for the peers. Given also arrayd's port and data directory,
the number of runs and a pattern for the names of the tasks, it runs the race.
"""

import json
import os
import re
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import tiledb
import xarray as xr
import zarr

import arrayd

FOLDER, SEED = sys.argv[1], int(sys.argv[2])
ZARR, TILEDB = os.path.join(FOLDER, "grid.zarr"), os.path.join(FOLDER, "grid.tiledb")
DAYS = pd.date_range("2000-01-01", "2010-12-31")
LATS, LONS = np.arange(-89.75, 90, 0.5), np.arange(0, 360, 0.5)
SHAPE = (len(DAYS), len(LATS), len(LONS))
DAYS_IN_TILE, DAYS_IN_GIGABYTE, LEAST_SECONDS = 20, 965, 2
CLIMATOLOGY = "aggregate(G, avg(sst) as usual, month(time) as month, lat, lon)"

# A task is given a generator, from which a lookup takes its place. So no run finds the one before's blocks in a cache.
Task = Callable[[np.random.Generator], np.ndarray]


def write_peers() -> None:
    """Temperatures with noise in all their digits. Zarr chooses its own chunks and codec, and TileDB compresses nothing."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    grid = np.random.default_rng(SEED).random(SHAPE, np.float32)
    grid *= 8
    grid += (30 * np.cos(np.deg2rad(LATS)) + 10 * np.cos(DAYS.dayofyear.values * 2 * np.pi / 365)[:, None])[..., None].astype(np.float32)
    xr.Dataset({"sst": (("time", "lat", "lon"), grid)}, {"time": DAYS, "lat": LATS, "lon": LONS}).to_zarr(ZARR)
    tiles = (DAYS_IN_TILE, *SHAPE[1:])
    dims = [tiledb.Dim(name, domain=(0, n - 1), tile=tile, dtype=np.int32) for name, n, tile in zip("ijk", SHAPE, tiles, strict=True)]
    tiledb.Array.create(TILEDB, tiledb.ArraySchema(domain=tiledb.Domain(*dims), attrs=[tiledb.Attr("sst", dtype=np.float32)]))
    with tiledb.open(TILEDB, "w") as array:
        array[:] = grid


def lookups(read: Callable[[tuple[int | slice, ...]], np.ndarray]) -> dict[str, Task]:
    return {
        "a point's series": lambda random: read((slice(None), *random.integers(SHAPE[1:]).tolist())),
        "a day's map": lambda random: read((int(random.integers(len(DAYS))),)),
        "1 GB into NumPy": lambda _: read((slice(DAYS_IN_GIGABYTE),)),
    }


def tasks_of_arrayd(db: arrayd.Database) -> dict[str, Task]:
    anomaly = f"apply(broadcast(G, {CLIMATOLOGY}, month(time) as month), anomaly, sst - usual)"

    def series(random: np.random.Generator) -> np.ndarray:
        lat, lon = random.integers(SHAPE[1:])
        return db.numpy("slice(G, lat, nearest($1), lon, nearest($2))", [LATS[lat], LONS[lon]])

    return {
        "climatology": lambda _: db.xarray(CLIMATOLOGY).usual.values,
        "anomaly": lambda _: db.numpy(f"aggregate({anomaly}, max(anomaly), time)"),
        "a point's series": series,
        "a day's map": lambda random: db.numpy("slice(G, time, $1)", [DAYS[random.integers(len(DAYS))]]),
        "1 GB into NumPy": lambda _: db.numpy(f"subarray(G, null, null, null, position({DAYS_IN_GIGABYTE - 1}), null, null)"),
    }


def tasks_of_dask() -> dict[str, Task]:
    """The anomaly has 4 GB, so both sides compute it all and keep each day's greatest."""
    # With the store's own chunks, the anomaly is so many small tasks that it takes several times as long.
    months = xr.open_zarr(ZARR, chunks={"lat": -1, "lon": -1}).sst.groupby("time.month")
    return {
        "climatology": lambda _: months.mean().values,
        "anomaly": lambda _: (months - months.mean()).max(["lat", "lon"]).values,
    }


def measure(folder: str, tasks: dict[str, Task], runs: int, only: str) -> dict[str, tuple[float, np.ndarray]]:
    """Returns each task's median time, and its first answer. All sides start with their files in the system's cache."""
    for path in Path(folder).rglob("*"):
        if path.is_file():
            with path.open("rb") as file, open(os.devnull, "wb") as nowhere:
                shutil.copyfileobj(file, nowhere)
    measured = {}
    for name, task in tasks.items():
        if not re.search(only, name):
            continue
        random, times = np.random.default_rng(SEED), []
        answer = task(random)
        while len(times) < runs or sum(times) < LEAST_SECONDS:
            start = time.perf_counter()
            task(random)
            times.append(time.perf_counter() - start)
        measured[name] = statistics.median(times), answer
    return measured


def race(db: arrayd.Database, data: str, runs: int, only: str) -> dict[str, dict[str, float]]:
    ours = measure(data, tasks_of_arrayd(db), runs, only)
    results = {f"arrayd: {name}": {"Seconds": seconds} for name, (seconds, _) in ours.items()}
    with tiledb.open(TILEDB) as tiles:
        for peer, folder, tasks in [
            ("TileDB", TILEDB, lookups(lambda key: tiles[key]["sst"])),
            ("Zarr", ZARR, lookups(zarr.open_array(ZARR, path="sst").__getitem__)),
            ("dask", ZARR, tasks_of_dask()),
        ]:
            for name, (seconds, answer) in measure(folder, tasks, runs, only).items():
                if not np.allclose(ours[name][1], answer, rtol=0, atol=1e-3 if peer == "dask" else 0):  # dask's means are float32
                    sys.exit(f"{name}: the answers of arrayd and {peer} differ")
                results[f"{peer}: {name}"] = {"Seconds": seconds}
    return results


def main(port: str, data: str, runs: str, only: str) -> None:
    with arrayd.connect(host="127.0.0.1", port=port) as db:
        db.load_grids("G", ZARR)
        os.sync()
        json.dump(race(db, data, int(runs), only), sys.stdout)


if sys.argv[3:]:
    main(*sys.argv[3:])
else:
    write_peers()
