"""Turns xarray's variables into AFL's types and properties, and back.

An attr that is text becomes the property of its name. What else is needed to bring a variable back goes, as JSON, in
one more property: the note. It has the attrs that are not text, and says what the stored values stand for if AFL has
no type for them. So timedelta64[ns] is stored as int64, with the note {"dtype": "timedelta64[ns]"}.
"""

import json
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import cftime
import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from arrayd._download import Cells
from arrayd._schema import EPOCH_SECONDS, Coords, Dimension, Properties, type_of

Note = dict[str, Any]

_NOTE = "xarray"
_EPOCH_MICROSECONDS = "microseconds since 1970-01-01"
_SERVERS_CALENDARS = ("360_day", "noleap", "all_leap")
_MOST_COORDS = 1 << 20


def properties_of(attrs: Mapping[Any, Any], note: Note) -> Properties:
    texts = {name: str(value) for name, value in attrs.items() if isinstance(value, str) and name != _NOTE}
    others = {name: value for name, value in attrs.items() if name not in texts}
    note = {key: value for key, value in (note | {"attrs": others}).items() if value}
    return texts | ({_NOTE: json.dumps(note, default=_numpy_as_json)} if note else {})


def note_of(properties: Properties) -> Note:
    note: Note = json.loads(properties.get(_NOTE, "{}"), object_hook=_numpy_from_json)
    return note


def attrs_of(properties: Properties) -> dict[str, Any]:
    return {name: text for name, text in properties.items() if name != _NOTE} | dict(note_of(properties).get("attrs", {}))


def _numpy_as_json(value: object) -> Note:
    if not isinstance(value, np.ndarray | np.generic) or value.dtype.kind not in "biufUmM":
        raise TypeError(f"an attr must be text, a number, or a list or an array of those; got {value!r}")
    plain = value.astype(np.int64) if value.dtype.kind in "mM" else value
    return {"numpy": str(value.dtype), "value": plain.tolist()}


def _numpy_from_json(value: Note) -> Any:
    return np.array(value["value"], value["numpy"])[()] if value.keys() == {"numpy", "value"} else value


@dataclass
class Encoded:
    """A variable whose values have one of AFL's types. Numbers are still unread if they come from a file."""

    variable: xr.Variable
    type: str
    properties: Properties


def encode(name: Hashable, variable: xr.Variable) -> Encoded:
    if not isinstance(variable.dtype, np.dtype):  # one of pandas's, such as a category
        variable = xr.Variable(variable.dims, variable.to_numpy(), variable.attrs)
    dtype = variable.dtype.newbyteorder("=")
    if dtype.kind in "biuf" and dtype.itemsize <= 8:
        return Encoded(variable, "float" if dtype == np.float16 else type_of(dtype), properties_of(variable.attrs, {}))
    values, afl, note = _encode_values(name, variable.values)
    return Encoded(xr.Variable(variable.dims, values, fastpath=True), afl, properties_of(variable.attrs, note))


def _encode_values(name: Hashable, values: NDArray[Any]) -> tuple[NDArray[Any], str, Note]:
    missing = np.asarray(pd.isna(values))
    present = values[~missing]
    if values.dtype.kind == "M" and (present == present.astype("datetime64[s]")).all():
        return values.astype("datetime64[s]"), "datetime", {"dtype": str(values.dtype)}
    if values.dtype.kind in "mM":
        return _with_nulls(present.astype(np.int64), missing), "int64", {"dtype": str(values.dtype)}
    if all(isinstance(value, str) for value in present):
        return values.astype(object), "string", {}
    if all(isinstance(value, bytes) for value in present):
        return values.astype(object), "binary", {}
    if all(isinstance(value, cftime.datetime) for value in present):
        counts = np.asarray(cftime.date2num(present, _EPOCH_MICROSECONDS), np.int64)
        return _with_nulls(counts, missing), "int64", {"calendar": present[0].calendar}
    raise TypeError(f"{name} holds {values.dtype}; arrayd stores real numbers, bools, text, bytes and times")


def _with_nulls(present: NDArray[np.int64], missing: NDArray[np.bool_]) -> NDArray[Any]:
    if not missing.any():
        return present.reshape(missing.shape)
    values = np.full(missing.shape, None, object)
    values[~missing] = present
    return values


def decode(cells: Cells, properties: Properties) -> NDArray[Any]:
    """A query may change a column's type and keep its properties, so a note holds only for the type that it was written for."""
    note, values = note_of(properties), cells.values
    if "calendar" in note and values.dtype == np.int64:
        counts = values if cells.missing is None else np.where(cells.missing, 0, values)
        values = np.asarray(cftime.num2date(counts, _EPOCH_MICROSECONDS, note["calendar"]), object)
    elif "dtype" in note and values.dtype == np.int64:
        values = values.astype(note["dtype"])
    elif "dtype" in note and values.dtype.kind == "M":
        return Cells(values, cells.missing).filled().astype(note["dtype"])
    return Cells(values, cells.missing).filled()


def encode_index(name: str, index: xr.Variable) -> tuple[Coords, Properties] | None:
    """Returns nothing for values that a dimension cannot carry, such as text or numbers that are out of order."""
    encoded = encode(name, index)
    values, calendar = encoded.variable.values, note_of(encoded.properties).get("calendar")
    if encoded.type in ("bool", "uint64") or values.dtype == object or len(values) > _MOST_COORDS or not np.isfinite(values).all():
        return None
    if not (values[1:] > values[:-1]).all() and not (values[1:] < values[:-1]).all():
        return None
    if calendar in _SERVERS_CALENDARS and not (values % 1_000_000).any():
        return Coords("datetime", (values // 1_000_000).astype("datetime64[s]"), calendar), properties_of(index.attrs, {})
    return Coords(encoded.type, values), encoded.properties


def decode_index(dimension: Dimension, labels: Mapping[str, int] | None = None) -> xr.Variable | None:
    """Returns nothing for a dimension that only counts from 0, as xarray's do without an index."""
    coords, positions = dimension.coords, range(dimension.low, dimension.high + 1)
    if coords and coords.calendar:
        values = cftime.num2date(coords.values.astype(np.int64), EPOCH_SECONDS, coords.calendar)
    elif coords:
        values = decode(Cells(coords.values), dimension.properties)
    elif labels:
        texts = {position: text for text, position in labels.items()}
        values = [texts.get(position, str(position)) for position in positions]
    elif dimension.low != 0:
        values = np.arange(positions.start, positions.stop)
    else:
        return None
    return xr.Variable([dimension.name], values, attrs_of(dimension.properties))
