"""Both sides of the climate suite. Arguments: arrayd's port, a folder to work in, the number of runs, and a seed."""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
import tiledb
import xarray as xr
import zarr

import arrayd

PORT, FOLDER, RUNS, SEED = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
ZARR, TILEDB = os.path.join(FOLDER, "grid.zarr"), os.path.join(FOLDER, "grid.tiledb")
DAYS = pd.date_range("2000-01-01", "2010-12-31")
LATS, LONS = np.arange(-89.75, 90, 0.5), np.arange(0, 360, 0.5)
SHAPE = (len(DAYS), len(LATS), len(LONS))
DAYS_IN_TILE, DAYS_IN_GIGABYTE, LOOKUPS = 20, 965, 15
CLIMATOLOGY = "aggregate(G, avg(sst) as usual, month(time) as month, lat, lon)"

# A task is given a generator, from which a lookup takes its place. So no run finds the one before's blocks in a cache.
Task = Callable[[np.random.Generator], np.ndarray]


def write_peers() -> None:
    """Temperatures with noise in all their digits. Zarr chooses its own chunks and codec, and TileDB compresses nothing."""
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
    months = xr.open_zarr(ZARR).sst.groupby("time.month")
    return {
        "climatology": lambda _: months.mean().values,
        "anomaly": lambda _: (months - months.mean()).max(["lat", "lon"]).values,
    }


def measure(task: Task, runs: int) -> tuple[float, np.ndarray]:
    random, times = np.random.default_rng(SEED), []
    for _ in range(1 + runs):
        result = None
        start = time.perf_counter()
        result = task(random)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]), result


def main() -> None:
    write_peers()
    results = {}
    with arrayd.connect(host="127.0.0.1", port=PORT) as db, tiledb.open(TILEDB) as tiles:
        db.load_grids("G", ZARR)
        os.sync()
        peers = {"dask": tasks_of_dask(), "Zarr": lookups(zarr.open_array(ZARR, path="sst").__getitem__)}
        peers["TileDB"] = lookups(lambda key: tiles[key]["sst"])
        for name, task in tasks_of_arrayd(db).items():
            runs = LOOKUPS if name.startswith("a ") else RUNS
            results[f"arrayd: {name}"], ours = measure(task, runs)
            for peer, tasks in peers.items():
                if name in tasks:
                    results[f"{peer}: {name}"], theirs = measure(tasks[name], runs)
                    is_same = np.allclose(ours, theirs, atol=1e-3) if peer == "dask" else np.array_equal(ours, theirs)  # dask adds floats
                    if not is_same:
                        sys.exit(f"{name}: the answers of arrayd and {peer} differ")
    json.dump({name: {"Seconds": seconds} for name, seconds in results.items()}, sys.stdout)


if __name__ == "__main__":
    main()
