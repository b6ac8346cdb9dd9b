"""An array's schema: read from the server's description, and written as AFL."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import cftime
import numpy as np
from numpy.typing import NDArray

from arrayd._afl import quote_name, quote_text

Properties = dict[str, str]

UNBOUNDED = 2**62 - 1
EPOCH_SECONDS = "seconds since 1970-01-01"

DTYPES: dict[str, np.dtype[Any]] = {
    name: np.dtype(name) for name in ("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
} | {
    "float": np.dtype("float32"),
    "double": np.dtype("float64"),
    "datetime": np.dtype("datetime64[s]"),
    "datetimetz": np.dtype("datetime64[s]"),
    "string": np.dtype(object),
    "char": np.dtype(object),
    "binary": np.dtype(object),
}


def type_of(dtype: np.dtype[Any]) -> str:
    """Returns AFL's name for one of DTYPES."""
    return next(name for name, known in DTYPES.items() if known == dtype)


def repeated_name(names: Sequence[str]) -> str | None:
    """Returns a name that several columns have, if there is one."""
    return min((name for name, times in Counter(names).items() if times > 1), default=None)


@dataclass(frozen=True)
class Coords:
    """The values along a dimension. Times count seconds from the start of 1970, in their calendar."""

    type: str
    values: NDArray[Any]
    calendar: str = ""

    def afl(self) -> str:
        texts: Iterable[str]
        if self.calendar:
            dates = cftime.num2date(self.values.astype(np.int64), EPOCH_SECONDS, self.calendar)
            texts = (quote_text(date.isoformat(" ")) for date in dates)
        elif self.type == "datetime":
            texts = (quote_text(text.replace("T", " ")) for text in np.datetime_as_string(self.values))
        else:
            texts = map(repr, self.values.tolist())
        return f" coords {self.type}({', '.join(texts)})" + (f" calendar {quote_text(self.calendar)}" if self.calendar else "")


@dataclass(frozen=True)
class Dimension:
    name: str
    low: int = 0
    high: int = UNBOUNDED
    chunk: int = 0
    coords: Coords | None = None
    properties: Properties = field(default_factory=dict)

    @property
    def length(self) -> int:
        return self.high - self.low + 1

    def afl(self) -> str:
        high = "*" if self.high == UNBOUNDED else self.high
        bounds = f"{quote_name(self.name)}={self.low}:{high}" + (f":0:{self.chunk}" if self.chunk else "")
        return bounds + (self.coords.afl() if self.coords else "") + _properties(self.properties)


@dataclass(frozen=True)
class Attribute:
    name: str
    type: str
    properties: Properties = field(default_factory=dict)

    def afl(self) -> str:
        return f"{quote_name(self.name)}:{self.type}{_properties(self.properties)}"


@dataclass(frozen=True)
class Schema:
    dimensions: list[Dimension]
    attributes: list[Attribute]
    properties: Properties = field(default_factory=dict)

    @classmethod
    def from_description(cls, description: dict[str, Any]) -> Self:
        """Reads the JSON of docs/format/describe.md."""
        dimensions = [
            Dimension(d["name"], d["low"], d["high"], d.get("chunk", 0), _coords(d.get("coords")), d.get("properties", {}))
            for d in description.get("dimensions", [])
        ]
        attributes = [
            Attribute(a["name"], "string" if a.get("labels") else a["type"], a.get("properties", {})) for a in description["attributes"]
        ]
        return cls(dimensions, attributes, description.get("properties", {}))

    def afl(self) -> str:
        attributes = ", ".join(attribute.afl() for attribute in self.attributes)
        dimensions = "; ".join(dimension.afl() for dimension in self.dimensions)
        return f"<{attributes}>[{dimensions}]{_properties(self.properties)}"

    def option(self) -> str:
        """Returns the schema as an option of COPY."""
        return "SCHEMA " + quote_text(self.afl())


def _coords(described: dict[str, Any] | None) -> Coords | None:
    if described is None:
        return None
    return Coords(described["type"], np.array(described.get("values", []), DTYPES[described["type"]]), described.get("calendar", ""))


def _properties(properties: Properties) -> str:
    pairs = ", ".join(f"{quote_name(name)} = {quote_text(value)}" for name, value in properties.items())
    return f" properties ({pairs})" if pairs else ""
