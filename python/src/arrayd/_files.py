"""NetCDF and Zarr, through xarray's own readers and writers."""

import math
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xarray as xr

from arrayd._backend import open_lazily
from arrayd._schema import EPOCH_SECONDS
from arrayd._wire import Connection

_SUFFIXES = (".nc", ".nc4", ".zarr")


@contextmanager
def open_grids(path: Path, variables: Sequence[str]) -> Iterator[xr.Dataset]:
    """Opens a file lazily, with the given variables or else with all."""
    reader: dict[str, Any] = {"engine": "zarr", "consolidated": False} if path.is_dir() else {"engine": "netcdf4"}
    with xr.open_dataset(path.absolute(), cache=False, **reader) as dataset:
        if path.is_file():
            _check_length(path, dataset)
        if unknown := set(variables) - set(dataset.data_vars):
            raise ValueError(f"{path} has no variable {min(unknown)}; it has {', '.join(map(str, dataset.data_vars))}")
        yield dataset[list(variables)] if variables else dataset


def _check_length(path: Path, dataset: xr.Dataset) -> None:
    """NetCDF's library reads past the end of a classic file as zeros. Such a file is not compressed, so its values must fit in it."""
    with path.open("rb") as file:
        is_classic = file.read(3) == b"CDF"
    needed = sum(math.prod(v.encoding["original_shape"]) * v.encoding["dtype"].itemsize for v in dataset.variables.values() if is_classic)
    if path.stat().st_size < needed:
        raise ValueError(f"{path} is cut short: its values take {needed} bytes, and it has {path.stat().st_size}")


def export(connection: Connection, name: str, path: Path) -> None:
    """Writes a stored array a slab at a time. The file appears only when it is whole."""
    if path.suffix not in _SUFFIXES:
        raise ValueError(f"the name of the file must end in one of {', '.join(_SUFFIXES)}")
    if path.exists():
        raise FileExistsError(f"{path} already exists")
    with open_lazily(connection.settings, name) as opened, tempfile.TemporaryDirectory(dir=path.parent, prefix=".arrayd") as folder:
        dataset, draft = _in_slabs(opened), Path(folder, path.name)
        writing = (
            dataset.to_zarr(draft, compute=False, consolidated=False)
            if path.suffix == ".zarr"
            else dataset.to_netcdf(draft, engine="netcdf4", compute=False)
        )
        writing.compute(scheduler="synchronous")
        os.rename(draft, path)


def _in_slabs(dataset: xr.Dataset) -> xr.Dataset:
    slabs = dataset.copy()
    for key, variable in dataset.variables.items():
        if variable.dtype.kind in "biuf" and key not in dataset.indexes and variable.ndim:
            slabs[key] = variable.chunk(variable.encoding.get("preferred_chunks", {}))
        if variable.dtype.kind in "MO" and "bounds" in variable.attrs:  # CF wants times and their bounds in one unit
            slabs.variables[key].encoding["units"] = EPOCH_SECONDS
    return slabs
