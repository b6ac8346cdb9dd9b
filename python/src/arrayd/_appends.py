"""Makes new values fit the array that they are appended to, and refuses those that would mean something else there."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from arrayd._schema import DTYPES, Attribute, Coords, Dimension, Properties, Schema
from arrayd._variables import note_of


def is_time(name: Hashable, attrs: Mapping[Any, Any]) -> bool:
    """Tells the time coordinate from other times, such as that at which a forecast was made."""
    return name == "time" or str(attrs.get("standard_name")) == "time" or str(attrs.get("axis")) == "T"


def with_time_dimension(dataset: xr.Dataset) -> xr.Dataset:
    """Turns the time of a single step into a dimension of the largest variables and of its bounds, so that more can follow."""
    times = [key for key, coordinate in dataset.coords.items() if is_time(key, coordinate.attrs)]
    if len(times) != 1 or dataset[times[0]].ndim or not dataset.data_vars:
        return dataset
    largest, bounds = max(dataset.data_vars.values(), key=lambda v: (v.size, v.ndim)), dataset[times[0]].attrs.get("bounds")
    varying = [key for key, variable in dataset.data_vars.items() if variable.dims == largest.dims]
    if bounds in dataset:
        varying.append(bounds)
    return shaped(dataset, {str(key): list(map(str, (times[0], *dataset[key].dims))) for key in varying})


def shaped(dataset: xr.Dataset, dims: Mapping[str, list[str]]) -> xr.Dataset:
    """Gives some variables the listed dimensions, in that order. Those that they lack must be scalar coordinates."""
    scalars = {key for key, coordinate in dataset.coords.items() if not coordinate.ndim}
    variables = dict(dataset.variables)
    for key in dims.keys() & dataset.variables.keys():
        variable, wanted = dataset.variables[key], dims[key]
        if set(variable.dims) == set(wanted):
            variables[key] = variable.transpose(*wanted)  # which reads nothing
        elif set(variable.dims) == set(wanted) - scalars:
            added = [dim for dim in wanted if dim in scalars]
            variables[key] = xr.DataArray(variable).expand_dims(added).variable.transpose(*wanted)
            variables |= {dim: xr.DataArray(dataset.variables[dim]).expand_dims(dim).variable for dim in added}
    coords = {key: variables.pop(key) for key in dataset.coords}
    return xr.Dataset(variables, coords, dataset.attrs)


def check_index(name: str, new: xr.DataArray, stored: xr.DataArray) -> None:
    """An index that is not a dimension's coords, as one of text is not, cannot place cells."""
    if not np.array_equal(new.values, stored.values):
        raise ValueError(f"{new.name} must have the same values as in {name}, and in the same order; sel puts them so")


def check_units(new: Schema, old: Schema) -> None:
    """An append keeps the array's properties, so those that say what the values mean must agree."""
    stored = _properties_of_non_datetimes(old)
    for name, brought in _properties_of_non_datetimes(new).items():
        if name not in stored:
            continue
        had, unit = (_counted(properties) or properties.get("units") for properties in (stored[name], brought))
        # Numbers without a unit may join any other numbers, but not times, whose integers mean nothing apart from their note.
        has_times = _counted(stored[name]) or _counted(brought)
        if had != unit and (has_times or (had and unit)):
            raise ValueError(f"{name} is stored in {had or 'plain numbers'}, and the new values are in {unit or 'plain numbers'}")


def _properties_of_non_datetimes(schema: Schema) -> dict[str, Properties]:
    columns = [(d.name, d.coords and d.coords.type, d.properties) for d in schema.dimensions]
    columns += [(a.name, a.type, a.properties) for a in schema.attributes]
    return {name: properties for name, stored_type, properties in columns if stored_type != "datetime"}


def _counted(properties: Properties) -> str | None:
    """Returns what the integers count, for times that are stored as such."""
    note = note_of(properties)
    return note.get("calendar") or note.get("dtype")


def _is_number(afl: str, properties: Properties) -> bool:
    return DTYPES[afl].kind in "iuf" and not _counted(properties)


def typed_like(new: Schema, old: Schema) -> Schema:
    """Gives numbers the types of the stored columns with their names."""
    dimensions, attributes = {d.name: d for d in old.dimensions}, {a.name: a for a in old.attributes}
    return replace(
        new,
        dimensions=[_dimension_like(dimension, dimensions.get(dimension.name, dimension)) for dimension in new.dimensions],
        attributes=[_attribute_like(attribute, attributes.get(attribute.name, attribute)) for attribute in new.attributes],
    )


def _attribute_like(new: Attribute, old: Attribute) -> Attribute:
    return replace(new, type=old.type) if _is_number(new.type, new.properties) and _is_number(old.type, old.properties) else new


def _dimension_like(new: Dimension, old: Dimension) -> Dimension:
    if not (new.coords and old.coords and _is_number(new.coords.type, new.properties) and _is_number(old.coords.type, old.properties)):
        return new
    values = new.coords.values.astype(DTYPES[old.coords.type])
    if new.coords.type == "float":  # which stands for the stored value that rounds to it, as in broadcast
        stored = dict(zip(old.coords.values.astype(np.float32).tolist(), old.coords.values.tolist(), strict=True))
        values = np.array([stored.get(value, value) for value in values.tolist()], values.dtype)
    if values.dtype.kind != "f" and (values != new.coords.values).any():
        return new  # for the server to refuse
    return replace(new, coords=Coords(old.coords.type, values))


def extends_coords(new: Schema, old: Schema) -> bool:
    """Reports whether any dimension has coords that the stored one lacks."""
    return any(
        ours.coords
        and theirs.coords
        and ours.coords.type == theirs.coords.type
        and not np.isin(ours.coords.values, theirs.coords.values).all()
        for ours, theirs in zip(new.dimensions, old.dimensions, strict=False)
    )
