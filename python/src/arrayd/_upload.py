"""Sends variables that share their dimensions as a dense stream, a slab at a time."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import xarray as xr
from numpy.typing import NDArray

from arrayd._schema import DTYPES, UNBOUNDED, Schema
from arrayd._variables import Encoded
from arrayd._wire import Connection

NaN = Literal["empty", "null", "keep"]

_BATCH_VALUES = 1 << 20
# A slab is what is read from a file at once. It grows beyond the usual to the file's own chunks, or each would be decoded many times.
_USUAL_SLAB_VALUES = 1 << 24
_MOST_SLAB_VALUES = 1 << 27


def write_grid(connection: Connection, name: str, schema: Schema, columns: Sequence[Encoded], options: list[str], nan: NaN) -> None:
    """The columns travel in their own types. The server converts them to the schema's, and refuses a value that does not fit."""
    variables = [column.variable for column in columns]
    shape = variables[0].shape
    fields = pa.schema(
        [pa.field(d.name, pa.int64(), metadata={"low": "0", "high": str(n - 1)}) for d, n in zip(schema.dimensions, shape, strict=True)]
        + [pa.field(a.name, pa.list_(_arrow_type(column.type))) for a, column in zip(schema.attributes, columns, strict=True)]
    )
    # Without its last cell, an unbounded array would forget how long it is.
    kept = math.prod(shape) - 1 if schema.dimensions[0].high == UNBOUNDED else None
    batches = (_batch(fields, shape, start, values, nan, kept) for start, values in _stretches(variables))
    connection.upload(name, [*options, "DENSE", schema.option()], fields, batches)


def _arrow_type(afl: str) -> pa.DataType:
    return {"string": pa.large_string(), "binary": pa.large_binary()}.get(afl) or pa.from_numpy_dtype(DTYPES[afl])


def _slabs(variables: Sequence[xr.Variable]) -> Iterator[tuple[int | slice, ...]]:
    """Cuts the variables into slabs that follow one another in row-major order."""
    shape, dims = variables[0].shape, variables[0].dims
    cut = next(d for d in range(len(shape)) if math.prod(shape[d + 1 :]) * len(variables) <= _MOST_SLAB_VALUES)
    step_values = math.prod(shape[cut + 1 :]) * len(variables)
    chunk = variables[0].encoding.get("preferred_chunks", {}).get(dims[cut], 1)
    chunk = max(variables[0].chunksizes.get(dims[cut], [chunk]))
    steps = min(max(_USUAL_SLAB_VALUES // (step_values * chunk), 1) * chunk, _MOST_SLAB_VALUES // step_values)
    for outer in np.ndindex(shape[:cut]):
        for first in range(0, shape[cut], steps):
            yield (*outer, slice(first, first + steps))


def _stretches(variables: Sequence[xr.Variable]) -> Iterator[tuple[int, list[NDArray[Any]]]]:
    """Gives a batch's worth of each variable's values, and the number of cells before them."""
    before, length = 0, max(_BATCH_VALUES // len(variables), 1)
    for slab in _slabs(variables):
        columns = [np.ravel(variable[slab].values) for variable in variables]
        for first in range(0, len(columns[0]), length):
            yield before + first, [column[first : first + length] for column in columns]
        before += len(columns[0])


def _batch(
    fields: pa.Schema, shape: tuple[int, ...], start: int, columns: list[NDArray[Any]], nan: NaN, kept: int | None
) -> pa.RecordBatch:
    cells = len(columns[0])
    nulls = [np.zeros(cells, bool) if nan == "keep" and column.dtype.kind == "f" else pd.isna(column) for column in columns]
    present = ~np.logical_and.reduce(nulls) if nan == "empty" else np.ones(cells, bool)
    present[-1] |= start + cells - 1 == kept
    edges = np.flatnonzero(np.diff(present, prepend=False, append=False))
    firsts, ends = edges[::2], edges[1::2]
    offsets = np.concatenate(([0], np.cumsum(ends - firsts))).astype(np.int32)
    chosen = slice(None) if offsets[-1] == cells else present
    lists = []
    for column, null, list_type in zip(columns, nulls, fields.types[len(shape) :], strict=True):
        values, mask = column[chosen].astype(column.dtype.newbyteorder("="), copy=False), null[chosen]
        lists.append(pa.ListArray.from_arrays(offsets, pa.array(values, mask=mask if mask.any() else None).cast(list_type.value_type)))
    coordinates = [pa.array(np.ascontiguousarray(along)) for along in np.unravel_index(start + firsts, shape)]
    return pa.record_batch(coordinates + lists, schema=fields)
