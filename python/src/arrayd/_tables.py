"""Stores a table, with a cell for each row, and turns a result into a DataFrame."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xarray as xr

from arrayd._datasets import Mode, remove_companions
from arrayd._download import cells_of
from arrayd._notice import about, notify
from arrayd._schema import Attribute, Dimension, Schema, repeated_name, type_of
from arrayd._transactions import atomically
from arrayd._upload import NaN
from arrayd._variables import encode_index
from arrayd._wire import Connection

_BATCH_BYTES = 4 << 20


def frame_of(table: pa.Table) -> pd.DataFrame:
    frame: pd.DataFrame = table.to_pandas()
    for c, column in enumerate(table.columns):
        # Arrow would make floats of integers with nulls, which rounds the large ones, and objects of bools.
        if column.null_count and (pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)):
            cells = cells_of(column.combine_chunks())
            masked = pd.arrays.BooleanArray if pa.types.is_boolean(column.type) else pd.arrays.IntegerArray
            frame.isetitem(c, masked(cells.values, np.asarray(cells.missing), copy=True))
    return frame


def table_of(frame: pd.DataFrame, nan: NaN) -> pa.Table:
    """An index that has a name becomes columns."""
    if not all(name is None for name in frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index()
    columns = []
    for key, column in frame.items():
        with about(f"the column {key}"):
            columns.append(pa.array(column, from_pandas=nan != "keep" or not pd.api.types.is_float_dtype(column)))
    return pa.Table.from_arrays(columns, [str(name) for name in frame.columns])


def put_table(connection: Connection, name: str, table: pa.Table, mode: Mode, dims: Sequence[str], nan: NaN) -> None:
    names = table.column_names
    if (repeated := repeated_name(names)) is not None:
        raise ValueError(f"there are several columns named {repeated}")
    if unknown := set(dims) - set(names):
        raise ValueError(f"there is no column {min(unknown)} to make a dimension of")
    columns = []
    for key in names:
        with about(f"the column {key}"):
            columns.append(_storable(key, table[key], nan))
    storable = pa.Table.from_arrays(columns, names)
    if mode == "replace":
        atomically(connection, lambda: _replace(connection, name, storable, dims, nan))
    else:
        _write(connection, name, storable, mode, dims, nan)


def _replace(connection: Connection, name: str, table: pa.Table, dims: Sequence[str], nan: NaN) -> None:
    old = connection.find(name)
    _write(connection, name, table, "replace", dims, nan)
    if old:
        remove_companions(connection, name, old)


def _write(connection: Connection, name: str, table: pa.Table, mode: Mode, dims: Sequence[str], nan: NaN) -> None:
    names = table.column_names
    options, old = [f"MODE '{mode}'"], connection.find(name) if mode == "append" else None
    if old is not None:
        _check_append(name, old, table, dims)
    dimensions = old.dimensions if old else [_dimension(dim, table[dim]) for dim in dims] or [Dimension(_unused("row", names))]
    attributes = [key for key in names if all(key != dimension.name for dimension in dimensions)]
    if old is None:
        options.append(Schema(dimensions, [Attribute(key, _type(key, table[key].type)) for key in attributes]).option())
    if len(dimensions) == 1 and dimensions[0].name not in names and not dimensions[0].coords:
        table = table.add_column(0, dimensions[0].name, pa.array(np.arange(len(table)) + dimensions[0].low))
        options.append("RENUMBER")
    elif nan == "empty" and dimensions and attributes:
        table = table.filter(np.logical_or.reduce([table[key].is_valid().to_numpy() for key in attributes]))
    rows = math.ceil(_BATCH_BYTES * len(table) / max(table.nbytes, 1))
    connection.upload(name, options, table.schema, table.to_batches(max(rows, 1)))


def _check_append(name: str, old: Schema, table: pa.Table, dims: Sequence[str]) -> None:
    stored_dims = [dimension.name for dimension in old.dimensions]
    if dims and set(dims) != set(stored_dims):
        raise ValueError(f"{name} has the dimensions {stored_dims}, which an append cannot change; got dims={list(dims)}")
    # A frame that was read from a table has its rows' numbers, and whoever appends that to another table seldom means them.
    row = _unused("row", [attribute.name for attribute in old.attributes])
    if stored_dims == [row] and row in table.column_names and not dims:
        raise ValueError(
            f"the column {row} would replace the rows of {name} that have the same numbers: "
            f"drop it to add after the last row, or give dims=['{row}'] to replace them"
        )
    for attribute in old.attributes:
        given = table[attribute.name].type if attribute.name in table.column_names else pa.null()
        if pa.types.is_timestamp(given) and {attribute.type, _type(attribute.name, given)} == {"datetime", "datetimetz"}:
            notify(f"{attribute.name} is a {attribute.type} in {name}, so times with and without a zone are now mixed in it")


def _unused(name: str, taken: Sequence[str]) -> str:
    return _unused(name + "_", taken) if name in taken else name


def _storable(name: str, column: pa.ChunkedArray, nan: NaN) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_float16(column.type):
        column = column.cast(pa.float32())
    if pa.types.is_floating(column.type) and nan != "keep":
        column = pc.if_else(pc.is_nan(column), None, column)
    if pa.types.is_timestamp(column.type):
        instants = column.cast(pa.timestamp(column.type.unit))
        if pc.any(pc.not_equal(pc.floor_temporal(instants, unit="second"), instants)).as_py():
            notify(f"the fractions of a second in {name} are dropped")
    return column


def _type(name: str, arrow: pa.DataType) -> str:
    if pa.types.is_timestamp(arrow) and arrow.tz:
        return "datetimetz"
    if pa.types.is_timestamp(arrow) or pa.types.is_date(arrow):
        return "datetime"
    if arrow in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        return "string"
    if arrow in (pa.binary(), pa.large_binary(), pa.binary_view()):
        return "binary"
    if pa.types.is_integer(arrow) or pa.types.is_floating(arrow) or pa.types.is_boolean(arrow):
        return type_of(np.dtype(arrow.to_pandas_dtype()))
    raise TypeError(f"{name} holds {arrow}; a table may have integers, floats, bools, text, bytes, dates and timestamps")


def _dimension(name: str, column: pa.ChunkedArray) -> Dimension:
    """Integers are positions. Other numbers and times are coordinates."""
    if pa.types.is_integer(column.type):
        return Dimension(name, min(pc.min(column).as_py() or 0, 0))
    values = np.unique(column.drop_null().to_numpy())
    encoded = encode_index(name, xr.Variable([name], values.astype("datetime64[s]") if values.dtype.kind == "M" else values))
    if encoded is None:
        raise ValueError(f"{name} cannot be a dimension, which takes integers, or at most 2^20 different finite numbers or times")
    return Dimension(name, 0, len(values) - 1, coords=encoded[0])
