"""xarray's engine "arrayd", which reads an array's cells only as they are needed."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import BackendArray, BackendEntrypoint, CachingFileManager
from xarray.core import indexing
from xarray.core.common import contains_cftime_datetimes

from arrayd._afl import quote_name
from arrayd._datasets import dataset_of, whole_dataset
from arrayd._download import Cells, cells_of, labels_of, read_grid
from arrayd._schema import DTYPES, EPOCH_SECONDS, UNBOUNDED, Attribute, Dimension
from arrayd._variables import decode
from arrayd._wire import Connection, settings_of

_CHUNK_CELLS = 1 << 24


class Backend(BackendEntrypoint):
    description = "Opens an array of an arrayd database, at arrayd://HOST:PORT/NAME"
    open_dataset_parameters = ("filename_or_obj", "drop_variables", "decode_times")

    def open_dataset(
        self, filename_or_obj: object, *, drop_variables: str | Iterable[str] | None = None, decode_times: bool = True
    ) -> xr.Dataset:
        settings = settings_of(str(filename_or_obj)) if "://" in str(filename_or_obj) else {}
        if "dbname" not in settings:
            raise ValueError("expected the address of an array, as in arrayd://127.0.0.1:1239/NAME")
        opened = open_lazily(settings, settings["dbname"])
        kept = opened.drop_vars(drop_variables or [], errors="ignore")
        if not decode_times:
            kept = _with_times_as_numbers(kept)
        kept.set_close(opened.close)
        return kept


def _with_times_as_numbers(dataset: xr.Dataset) -> xr.Dataset:
    """The array does not know how its file counted time, so all count seconds."""
    numbered = dataset.copy()
    for key, variable in dataset.variables.items():
        if variable.dtype.kind == "M" or contains_cftime_datetimes(variable):
            times = xr.Variable(variable.dims, variable.values, variable.attrs, {"units": EPOCH_SECONDS, "dtype": np.dtype("float64")})
            numbered[key] = xr.coders.CFDatetimeCoder().encode(times)
    return numbered


def slab_of(variable: xr.Variable) -> dict[Hashable, int]:
    """Returns the chunks in which dask is advised to read a variable."""
    return {variable.dims[0]: max(_CHUNK_CELLS // max(math.prod(variable.shape[1:]), 1), 1)}


def _connect(**settings: str) -> Connection:
    return Connection(settings)


def open_lazily(settings: dict[str, str], name: str) -> xr.Dataset:
    # The manager connects again in a process that gets the dataset by pickle, as dask's workers do.
    manager = CachingFileManager(_connect, kwargs=settings)
    with manager.acquire_context() as connection:
        dataset = whole_dataset(connection, name, lambda array_name: _lazy_dataset(manager, array_name))
    dataset.set_close(manager.close)
    return dataset


def _lazy_dataset(manager: CachingFileManager[Any], name: str) -> xr.Dataset:
    connection: Connection = manager.acquire()
    schema = connection.describe(name)
    if not schema.dimensions:
        raise ValueError(f"{name} is a dataframe, which has no dimensions")
    dimensions = [_bounded(connection, name, dimension) for dimension in schema.dimensions]
    arrays = [indexing.LazilyIndexedArray(_LazyAttribute(manager, name, dimensions, attribute)) for attribute in schema.attributes]
    with connection.download(f"limit({quote_name(name)}, 0)", dense=True) as (fields, batches):
        list(batches)
    dataset = dataset_of(replace(schema, dimensions=dimensions), arrays, labels_of(fields))
    for variable in dataset.data_vars.values():
        variable.encoding["preferred_chunks"] = slab_of(variable.variable)
    return dataset


def _single_value(connection: Connection, query: str) -> Any:
    return connection.table(query).columns[-1][0].as_py()


def _bounded(connection: Connection, name: str, dimension: Dimension) -> Dimension:
    if dimension.high != UNBOUNDED:
        return dimension
    last = _single_value(connection, f'aggregate(apply({quote_name(name)}, "$last", position({quote_name(dimension.name)})), max("$last"))')
    return replace(dimension, high=dimension.low - 1 if last is None else last)


class _LazyAttribute(BackendArray):
    def __init__(self, manager: CachingFileManager[Any], name: str, dimensions: list[Dimension], attribute: Attribute) -> None:
        self._manager, self._name, self._dimensions, self._attribute = manager, name, dimensions, attribute
        self._query = f"project({quote_name(name)}, {quote_name(attribute.name)})"
        self.shape = tuple(dimension.length for dimension in dimensions)
        # Integers with gaps become floats, and xarray must know that before it reads any.
        stored, has_gaps = DTYPES[attribute.type], False
        if stored.kind in "biu":
            count = _single_value(manager.acquire(), f"aggregate({self._query}, count({quote_name(attribute.name)}))")
            has_gaps = count < math.prod(self.shape)
        self.dtype = decode(Cells(np.zeros(1, stored), np.ones(1, bool) if has_gaps else None), attribute.properties).dtype

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._read)

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        """Xarray asks for rising positions along each dimension, and puts them in the caller's order itself."""
        wanted = [
            np.arange(*along.indices(n)) if isinstance(along, slice) else np.asarray(along)
            for along, n in zip(key, self.shape, strict=True)
        ]
        shape = [len(along) for along in wanted if along.ndim]
        if 0 in shape:
            return np.empty(shape, self.dtype)
        distinct = [np.unique(along) for along in wanted]
        is_box = all(along[-1] - along[0] + 1 == len(along) for along in distinct)
        values = decode(self._read_box(distinct) if is_box else self._read_scattered(distinct), self._attribute.properties)
        if not np.can_cast(values.dtype, self.dtype):
            raise RuntimeError(f"{self._name} has changed since it was opened")
        for axis, (along, once) in enumerate(zip(wanted, distinct, strict=True)):
            if along.size != once.size:
                values = values.take(np.searchsorted(once, along), axis)
        return values.astype(self.dtype, copy=False).reshape(shape)

    def _box(self, positions: list[NDArray[np.int64]]) -> str:
        corners = (f"position({d.low + along[end]})" for end in (0, -1) for d, along in zip(self._dimensions, positions, strict=True))
        return f"subarray({self._query}, {', '.join(corners)})"

    def _read_box(self, positions: list[NDArray[np.int64]]) -> Cells:
        grid = read_grid(self._manager.acquire(), self._box(positions))
        for opened, found, along in zip(self._dimensions, grid.schema.dimensions, positions, strict=True):
            if opened.coords and not (found.coords and np.array_equal(opened.coords.values[along], found.coords.values)):
                raise RuntimeError(f"{self._name} has changed since it was opened")
        return grid.cells[0]

    def _read_scattered(self, positions: list[NDArray[np.int64]]) -> Cells:
        in_box = [along - along[0] for along in positions]
        # The dimensions themselves would come as their coords or labels.
        each = [f"position({quote_name(dimension.name)})" for dimension in self._dimensions]
        chosen = f"filter({self._box(positions)}, {' and '.join(f'{position} in (${d + 1})' for d, position in enumerate(each))})"
        added = ", ".join(f"{quote_name(f'${d}')}, {position}" for d, position in enumerate(each))
        column, *coordinates = self._manager.acquire().table(f"apply({chosen}, {added})", in_box).columns[len(each) :]
        places = tuple(np.searchsorted(along, found.to_numpy()) for along, found in zip(in_box, coordinates, strict=True))
        arrived, shape = cells_of(column.combine_chunks()), [len(along) for along in positions]
        values, missing = np.zeros(shape, arrived.values.dtype), np.ones(shape, bool)
        values[places], missing[places] = arrived.values, False if arrived.missing is None else arrived.missing
        return Cells(values, missing if missing.any() else None)
