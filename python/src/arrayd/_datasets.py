"""Stores an xarray Dataset as arrays, and brings it back.

An array has one list of dimensions, and a Dataset's variables may each have their own. So a Dataset that is stored as SST,

    sst(time, lat, lon)   error(time, lat, lon)   time_bnds(time, bnds)   height()

becomes the main array SST, with the largest variable and those like it, and a companion array SST__time_bnds. The main
array's note names the companions, holds the scalars, and says which of both are coordinates. A companion's property
companion_of names the main array, and so the server removes the two together.
"""

import math
import re
from collections.abc import Callable, Container, Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import xarray as xr

from arrayd._afl import quote_name, scan
from arrayd._appends import check_index, check_units, extends_coords, is_time, shaped, typed_like, with_time_dimension
from arrayd._download import Cells, read_grid
from arrayd._notice import notify
from arrayd._schema import DTYPES, UNBOUNDED, Attribute, Dimension, Schema, repeated_name
from arrayd._upload import NaN, write_grid
from arrayd._variables import Encoded, Note, attrs_of, decode, decode_index, encode, encode_index, note_of, properties_of
from arrayd._wire import Connection, Params

Mode = Literal["create", "append", "replace"]

_COMPANION_OF = "companion_of"

# The server widens chunks until a row-major load has at most _MOST_STRIPS open, and stays in each for more than _STRIP_CELLS.
_MOST_STRIPS = 32
_STRIP_CELLS = 4096


@dataclass
class _Array:
    name: str
    schema: Schema
    columns: list[Encoded]


def put_dataset(connection: Connection, name: str, dataset: xr.Dataset, mode: Mode, nan: NaN) -> None:
    old = connection.find(name)
    extended = old if mode == "append" else None
    if extended:
        dataset = _shaped_for(connection, name, extended, dataset)
    elif mode == "append":
        dataset = with_time_dimension(dataset)
    main, companions = _arrays_of(name, dataset, extended)
    options = [f"MODE '{mode}'"] + (_renumbering(main, companions, extended) if mode == "append" else [])
    for companion in companions:
        stored = connection.find(companion.name)
        if stored and stored.properties.get(_COMPANION_OF) != name:
            raise ValueError(f"the array {companion.name} exists, and {name} would need that name for one of its variables")
        if stored and extended:
            _fit(companion, stored)
    if extended:
        _check_parts(main, extended)
        _fit(main, extended)
    write_grid(connection, name, main.schema, main.columns, options, nan)
    for companion in companions:
        write_grid(connection, companion.name, companion.schema, companion.columns, [f"MODE '{mode if extended else 'replace'}'"], nan)
    if mode == "replace" and old:
        remove_companions(connection, name, old, kept={companion.name for companion in companions})


def remove_companions(connection: Connection, name: str, replaced: Schema, kept: Container[str] = ()) -> None:
    """Removes the companions of an array that has been replaced. An array that has since taken a companion's name stays."""
    for array_name in _companions_of(name, replaced).values():
        if array_name not in kept and (stored := connection.find(array_name)) and stored.properties.get(_COMPANION_OF) == name:
            connection.execute(f"remove({quote_name(array_name)})")


def _shaped_for(connection: Connection, name: str, old: Schema, dataset: xr.Dataset) -> xr.Dataset:
    """Gives each variable that is to be appended the dimensions that it is stored with."""
    stored = {attribute.name: old for attribute in old.attributes}
    for key, array_name in _companions_of(name, old).items():
        if companion := connection.find(array_name):
            stored[key] = companion
        if companion and key in dataset.dims:
            (index,) = read_dataset(connection, scan(array_name)).data_vars.values()
            check_index(name, dataset[key], index)
    return shaped(dataset, {key: [dimension.name for dimension in schema.dimensions] for key, schema in stored.items()})


def _fit(new: _Array, old: Schema) -> None:
    check_units(new.schema, old)
    new.schema = typed_like(new.schema, old)
    if sorted(names := [attribute.name for attribute in new.schema.attributes]) == sorted(a.name for a in old.attributes):
        order = [names.index(attribute.name) for attribute in old.attributes]
        new.schema, new.columns = replace(new.schema, attributes=[new.schema.attributes[c] for c in order]), [new.columns[c] for c in order]


def _parts_of(name: str, schema: Schema) -> Note:
    """An array that a query made from another has the other's note, but not its companions and scalars."""
    note = note_of(schema.properties)
    return note if note.get("array") == name else {}


def _companions_of(name: str, schema: Schema) -> dict[str, str]:
    return dict(_parts_of(name, schema).get("companions", {}))


def _arrays_of(name: str, dataset: xr.Dataset, extended: Schema | None) -> tuple[_Array, list[_Array]]:
    stored = {attribute.name for attribute in extended.attributes} if extended else set()
    variables = (variable for variable in dataset.data_vars.values() if variable.ndim)
    largest = max(variables, key=lambda v: (v.name in stored, v.size, v.ndim), default=None)
    if largest is None:
        raise ValueError("there is no variable with a dimension to store")
    dimensions = {dim: _dimension(dataset, dim) for dim in dataset.sizes}
    indexes = {dim for variable in dataset.data_vars.values() for dim in variable.dims if dimensions[dim].coords}
    encoded = {str(key): encode(key, variable) for key, variable in dataset.variables.items() if key not in indexes}

    def array_of(array_name: str, variables: dict[str, Encoded]) -> _Array:
        dims = next(iter(variables.values())).variable.dims
        # An index of text is the attribute of a companion whose dimension has the index's name already.
        attributes = [Attribute(f"{key}_" if key in dims else key, column.type, column.properties) for key, column in variables.items()]
        schema = Schema(_chunked([dimensions[dim] for dim in dims]), attributes, {_COMPANION_OF: name})
        return _Array(array_name, schema, list(variables.values()))

    main = array_of(name, {str(key): encoded.pop(str(key)) for key, data in dataset.data_vars.items() if data.dims == largest.dims})
    companions: dict[str, _Array] = {}
    for key, column in encoded.items():
        if column.variable.ndim:
            array_name = f"{name}__{re.sub(r'[^A-Za-z0-9_]', '_', key)}"
            while any(array_name == companion.name for companion in companions.values()):
                array_name += "_"
            companions[key] = array_of(array_name, {key: column})
    note = {
        "array": name if encoded else None,
        "companions": {key: companion.name for key, companion in companions.items()},
        "scalars": {key: _scalar(column) for key, column in encoded.items() if not column.variable.ndim},
        "coords": [key for key in encoded if key in dataset.coords],
    }
    main.schema = replace(main.schema, properties=properties_of(dataset.attrs, note))
    return main, list(companions.values())


def _dimension(dataset: xr.Dataset, dim: Hashable) -> Dimension:
    if dataset.sizes[dim] == 0:
        raise ValueError(f"the dimension {dim} has length 0")
    has_index = dim in dataset.coords and dataset.variables[dim].dims == (dim,)
    coords, properties = (has_index and encode_index(str(dim), dataset.variables[dim])) or (None, {})
    return Dimension(str(dim), 0, dataset.sizes[dim] - 1, 0, coords, properties)


def _chunked(dimensions: list[Dimension]) -> list[Dimension]:
    """Cuts a series of maps into strips. One map then lies in a few blocks, and one point's series in a small share of them all.

    The server does so by itself if the maps have coords.
    """
    if len(dimensions) < 3 or all(dimension.coords for dimension in dimensions[1:]):
        return dimensions
    first, second, *inner = dimensions
    rows = max(math.ceil(second.length / _MOST_STRIPS), _STRIP_CELLS // math.prod(d.length for d in inner) + 1)
    return [replace(first, chunk=1), replace(second, chunk=min(rows, second.length)), *(replace(d, chunk=d.length) for d in inner)]


def _scalar(column: Encoded) -> Note:
    values = column.variable.values
    value = values.astype(np.int64).item() if values.dtype.kind == "M" else values.item()
    return {"type": column.type, "properties": column.properties, "value": value.hex() if isinstance(value, bytes) else value}


def _scalar_variable(scalar: Note) -> xr.Variable:
    value = bytes.fromhex(scalar["value"]) if scalar["type"] == "binary" else scalar["value"]
    cells = Cells(np.array(0 if value is None else value, DTYPES[scalar["type"]]), np.array(True) if value is None else None)
    return xr.Variable((), decode(cells, scalar["properties"]), attrs_of(scalar["properties"]))


def _renumbering(main: _Array, companions: list[_Array], old: Schema | None) -> list[str]:
    """Returns the option by which an append goes on along a first dimension without coords, unless it extends another's."""
    first, *later = main.schema.dimensions
    if first.coords:
        return []
    if old and extends_coords(typed_like(main.schema, old), old):
        main.schema = replace(main.schema, dimensions=[replace(first, high=old.dimensions[0].high), *later])
        return []
    if any(first.name in companion.columns[0].variable.dims for companion in companions):
        raise ValueError(f"to append these variables, {first.name} needs coordinates that are rising or falling numbers or times")
    if old and old.dimensions and old.dimensions[0].high != UNBOUNDED:
        raise ValueError(
            f"{main.name} cannot grow along {first.name}: give both parts coordinates for it, or store the first with append=True as well"
        )
    main.schema = replace(main.schema, dimensions=[replace(first, high=UNBOUNDED), *later])
    return ["RENUMBER"]


def _check_parts(new: _Array, old: Schema) -> None:
    had, brought = sorted(_companions_of(new.name, old)), sorted(_companions_of(new.name, new.schema))
    if had != brought:
        raise ValueError(f"{new.name} has the further variables {had}; got {brought}")
    old_scalars = _parts_of(new.name, old).get("scalars", {})
    for key, scalar in note_of(new.schema.properties).get("scalars", {}).items():
        if repr(scalar["value"]) == repr(old_scalars.get(key, {}).get("value")):
            continue
        if is_time(key, scalar["properties"]):  # the new cells would take the place of another time's
            raise ValueError(f"{new.name} holds one {key} and cannot take another: store the first with append=True as well")
        notify(f"the scalar {key} is not that of {new.name}, and is left out")


def read_dataset(connection: Connection, query: str, params: Params = (), folder: Path | None = None) -> xr.Dataset:
    """Returns the cells of a query, with the coordinates and properties that it has."""
    grid = read_grid(connection, query, params, folder)
    values = [decode(cells, attribute.properties) for cells, attribute in zip(grid.cells, grid.schema.attributes, strict=True)]
    return dataset_of(grid.schema, values, grid.labels)


def dataset_of(schema: Schema, values: list[Any], labels: dict[str, dict[str, int]]) -> xr.Dataset:
    dims = [dimension.name for dimension in schema.dimensions]
    names = dims + [attribute.name for attribute in schema.attributes]
    if (repeated := repeated_name(names)) is not None:
        raise ValueError(f"the result has several columns named {repeated}; rename them with cast")
    indexes = {dimension.name: decode_index(dimension, labels.get(dimension.name)) for dimension in schema.dimensions}
    variables = {a.name: xr.Variable(dims, data, attrs_of(a.properties)) for a, data in zip(schema.attributes, values, strict=True)}
    return xr.Dataset(variables, {dim: index for dim, index in indexes.items() if index is not None}, attrs_of(schema.properties))


def whole_dataset(connection: Connection, name: str, read: Callable[[str], xr.Dataset] | None = None) -> xr.Dataset:
    """Returns a stored array with its companions and scalars. Read gives each array, by default in memory."""
    read = read or (lambda array_name: read_dataset(connection, scan(array_name)))
    note, dataset = _parts_of(name, connection.describe(name)), read(name)
    for key, array_name in note.get("companions", {}).items():
        if connection.find(array_name) is None:
            notify(f"{key} is left out, since the array {array_name} is gone")
            continue
        (companion,) = read(array_name).data_vars.values()
        indexes = {dim: companion.coords[dim].variable for dim in companion.dims if dim in companion.coords}
        dataset = dataset.assign_coords({dim: index for dim, index in indexes.items() if dim not in dataset.coords})
        dataset[key] = companion.reindex({dim: dataset.indexes[dim] for dim in indexes}, copy=False).variable
    for key, scalar in note.get("scalars", {}).items():
        dataset[key] = _scalar_variable(scalar)
    return dataset.set_coords([key for key in note.get("coords", []) if key in dataset.variables])
