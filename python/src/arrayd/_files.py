"""NetCDF and Zarr, through xarray's own readers and writers."""

import os
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xarray as xr

from arrayd._afl import is_name
from arrayd._backend import open_lazily, slab_of
from arrayd._classic_netcdf import check_whole
from arrayd._datasets import read_dataset
from arrayd._schema import EPOCH_SECONDS
from arrayd._wire import Connection, Params

_SUFFIXES = (".nc", ".nc4", ".zarr")
# These attrs of the CF conventions name other variables of the file.
_REFERENCES = ("ancillary_variables", "bounds", "climatology", "grid_mapping")


@contextmanager
def open_grids(path: Path, variables: Sequence[str], decode_times: bool) -> Iterator[xr.Dataset]:
    """Opens a file lazily, with the given variables or else with all."""
    reader: dict[str, Any] = {"engine": "zarr", "consolidated": False} if path.is_dir() else {"engine": "netcdf4"}
    if path.is_file():
        check_whole(path)
    with xr.open_dataset(path.absolute(), cache=False, decode_times=decode_times, **reader) as dataset:
        if unknown := set(variables) - set(dataset.data_vars):
            raise ValueError(f"{path} has no variable {min(unknown)}; it has {', '.join(map(str, dataset.data_vars))}")
        yield dataset[list(variables)] if variables else dataset


def export(connection: Connection, query: str, path: Path, params: Params) -> None:
    """Writes a grid a slab at a time. The file appears only when it is whole."""
    if path.suffix not in _SUFFIXES:
        raise ValueError(f"the name of the file must end in one of {', '.join(_SUFFIXES)}")
    if path.exists():
        raise FileExistsError(f"{path} already exists")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {path.parent}")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".arrayd") as folder:
        # A query runs once, and its result waits on the disk. Asking it for each slab could repeat most of its work.
        with open_lazily(connection.settings, query) if is_name(query) else read_dataset(connection, query, params, Path(folder)) as opened:
            _write(_for_export(opened), draft := Path(folder, path.name))
        os.rename(draft, path)


def _write(dataset: xr.Dataset, path: Path) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata")  # Zarr 3 has not specified it yet, but xarray looks for it
        is_zarr = path.suffix == ".zarr"
        writing = dataset.to_zarr(path, compute=False) if is_zarr else dataset.to_netcdf(path, engine="netcdf4", compute=False)
        writing.compute(scheduler="synchronous")


def _for_export(dataset: xr.Dataset) -> xr.Dataset:
    exported = dataset.copy()
    for key, variable in dataset.variables.items():
        if variable.dtype.kind in "biuf" and key not in dataset.indexes and variable.ndim:
            exported[key] = variable.chunk(slab_of(variable))
        written = exported.variables[key]
        written.attrs = {name: value for name, value in variable.attrs.items() if not _dangles(name, value, dataset)}
        if variable.dtype.kind in "MO" and "bounds" in written.attrs:  # CF wants times and their bounds in one unit
            written.encoding["units"] = EPOCH_SECONDS
    return exported


def _dangles(name: str, value: object, dataset: xr.Dataset) -> bool:
    """A query's result has the attrs of the array that it read, but not the variables that came with that."""
    return name in _REFERENCES and any(word not in dataset.variables for word in str(value).replace(":", " ").split())
