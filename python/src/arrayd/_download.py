"""Lays a result's cells out in NumPy arrays.

A dense stream (docs/format/arrow.md) has runs of cells that follow one another in row-major order. Each run is
copied to its place as it arrives, so a result needs hardly more memory than its arrays.
"""

import json
import math
import os
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from arrayd._schema import DTYPES, UNBOUNDED, Dimension, Schema
from arrayd._wire import Connection, Params

Indexes = NDArray[np.int64]

# For runs that are shorter than this on average, a loop in Python costs more than an index for each cell.
_LONG_RUN = 128


@dataclass
class Cells:
    """The values of one attribute. Those of empty cells and nulls are arbitrary, and marked in missing."""

    values: NDArray[Any]
    missing: NDArray[np.bool_] | None = None

    def filled(self, fill: object = None) -> NDArray[Any]:
        """Puts fill in the missing cells. By default it is NaN, NaT or None, and integers become floats to hold NaN."""
        if self.missing is None:
            return self.values
        values = self.values
        if fill is None and values.dtype.kind in "biu":
            values = values.astype(np.float64)
        elif isinstance(fill, int | float | np.number):
            values = values.astype(np.result_type(values.dtype, fill), copy=False)
        values[self.missing] = fill
        return values


@dataclass
class Grid:
    """A result whose dimensions all have bounds. A dataframe gets the dimension row."""

    schema: Schema
    cells: list[Cells]
    labels: dict[str, dict[str, int]]


def cells_of(column: pa.Array) -> Cells:
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("s"))
    missing = column.is_null().to_numpy(zero_copy_only=False) if column.null_count else None
    if missing is not None and (pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)):
        column = column.fill_null(pa.scalar(0).cast(column.type))  # or Arrow would make floats of them
    return Cells(column.to_numpy(zero_copy_only=False), missing)


def read_grid(connection: Connection, query: str, params: Params = (), folder: Path | None = None) -> Grid:
    """With a folder, the arrays are temporary files there, and may be larger than memory."""
    with connection.download(query, params, dense=True) as (fields, batches):
        schema = Schema.from_description(json.loads(fields.metadata[b"description"]))
        if not schema.dimensions:
            table = pa.Table.from_batches(batches, fields)
            columns = [cells_of(column.combine_chunks()) for column in table.columns]
            cells = [Cells(column.values.copy(), column.missing) for column in columns]  # Arrow's memory is read-only
            return Grid(replace(schema, dimensions=[Dimension("row", 0, len(table) - 1)]), cells, {})
        if any(dimension.high == UNBOUNDED for dimension in schema.dimensions):
            arrived = list(batches)
            schema, batches = replace(schema, dimensions=_bounded(schema.dimensions, arrived)), iter(arrived)
        return Grid(schema, _lay_out(schema, batches, folder), labels_of(fields))


def labels_of(fields: pa.Schema) -> dict[str, dict[str, int]]:
    """Returns the position of each label, for each dimension that has labels."""
    return {field.name: json.loads(field.metadata[b"labels"]) for field in fields if b"labels" in (field.metadata or {})}


def _offsets(batch: pa.RecordBatch) -> Indexes:
    """Returns where each run starts among the batch's values, and where the last ends."""
    return np.asarray(batch.column(batch.num_columns - 1).offsets, dtype=np.int64)


def _flat_starts(batch: pa.RecordBatch, dimensions: list[Dimension], first: int = 0) -> Indexes:
    """Returns each run's place in row-major order, among the dimensions from first on."""
    starts = batch.column(first).to_numpy() - dimensions[first].low
    for d in range(first + 1, len(dimensions)):
        starts = starts * dimensions[d].length + (batch.column(d).to_numpy() - dimensions[d].low)
    return np.asarray(starts)


def _bounded(dimensions: list[Dimension], batches: list[pa.RecordBatch]) -> list[Dimension]:
    """Ends each unbounded dimension at its last cell."""
    unbounded = [d for d, dimension in enumerate(dimensions) if dimension.high == UNBOUNDED]
    bounded = list(dimensions)
    for d in unbounded:
        low = dimensions[d].low
        if d == unbounded[-1]:  # a run can go on along this one, but cannot wrap round it
            inner = math.prod(dimension.length for dimension in dimensions[d + 1 :])
            _check_size(dimensions[d + 1 :], 1)
            lasts = [low + (_flat_starts(b, dimensions, d) + np.diff(_offsets(b)) - 1) // inner for b in batches]
        else:
            lasts = [batch.column(d).to_numpy() for batch in batches]
        bounded[d] = replace(dimensions[d], high=max((int(last.max()) for last in lasts), default=low - 1))
    return bounded


def _check_size(dimensions: list[Dimension], cell_bytes: int, folder: Path | None = None) -> None:
    """NumPy is promised room that does not exist, and the process is killed when it comes to use it."""
    room = shutil.disk_usage(folder).free if folder else os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if math.prod(dimension.length for dimension in dimensions) * cell_bytes > room:
        lengths, place = ", ".join(f"{d.name}: {d.length}" for d in dimensions), "on the disk" if folder else "in memory"
        raise MemoryError(f"the result ({lengths}) does not fit {place} as a grid; cut it with subarray, or get its cells with frame()")


def _zeros(size: int, dtype: DTypeLike, folder: Path | None) -> NDArray[Any]:
    if folder is None or size == 0 or np.dtype(dtype).hasobject:
        return np.zeros(size, dtype)
    with tempfile.TemporaryFile(dir=folder) as file:
        return np.asarray(np.memmap(file, dtype, shape=size))


def _lay_out(schema: Schema, batches: Iterable[pa.RecordBatch], folder: Path | None) -> list[Cells]:
    shape = [dimension.length for dimension in schema.dimensions]
    dtypes, size = [DTYPES[attribute.type] for attribute in schema.attributes], math.prod(shape)
    _check_size(schema.dimensions, sum(dtype.itemsize for dtype in dtypes), folder)
    columns = [Cells(_zeros(size, dtype, folder)) for dtype in dtypes]
    placed: list[tuple[Indexes, Indexes]] = []
    for batch in batches:
        starts, offsets = _joined(_flat_starts(batch, schema.dimensions), _offsets(batch))
        placed.append((starts, offsets))
        for column, lists in zip(columns, batch.columns[len(shape) :], strict=True):
            arrived = cells_of(lists.values)
            _place(column.values, starts, offsets, arrived.values)
            if arrived.missing is not None:
                column.missing = _zeros(size, bool, folder) if column.missing is None else column.missing
                _place(column.missing, starts, offsets, arrived.missing)
    if sum(int(offsets[-1]) for _, offsets in placed) < size:
        empty = _zeros(size, bool, folder)
        empty.fill(True)
        for starts, offsets in placed:
            _place(empty, starts, offsets, np.zeros(offsets[-1], bool))
        for column in columns:
            column.missing = empty if column.missing is None else np.logical_or(column.missing, empty, out=column.missing)
    return [Cells(column.values.reshape(shape), None if column.missing is None else column.missing.reshape(shape)) for column in columns]


def _joined(starts: Indexes, offsets: Indexes) -> tuple[Indexes, Indexes]:
    """Makes one run of those that follow one another."""
    shifts = starts - offsets[:-1]
    firsts = np.concatenate(([0], np.flatnonzero(shifts[1:] != shifts[:-1]) + 1))
    return starts[firsts], np.append(offsets[firsts], offsets[-1])


def _place(target: NDArray[Any], starts: Indexes, offsets: Indexes, values: NDArray[Any]) -> None:
    if len(values) < _LONG_RUN * len(starts):
        target[np.repeat(starts - offsets[:-1], np.diff(offsets)) + np.arange(len(values))] = values
        return
    for start, first, end in zip(starts.tolist(), offsets[:-1].tolist(), offsets[1:].tolist(), strict=True):
        target[start : start + end - first] = values[first:end]
