"""Checks that a classic NetCDF file is whole. NetCDF's library reads past the end of one as zeros, and does not tell where its values lie.

The header is described in "File Format Specifications" of the NetCDF User's Guide.
"""

import math
import os
from pathlib import Path
from typing import BinaryIO

# For the magic number of each classic format, the bytes of a count and of an offset.
_WIDTHS = {b"CDF\x01": (4, 4), b"CDF\x02": (4, 8), b"CDF\x05": (8, 8)}
# The bytes of a value, by the number of its type.
_TYPE_SIZES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 4, 6: 8, 7: 1, 8: 2, 9: 4, 10: 8, 11: 8}


def check_whole(path: Path) -> None:
    """Refuses a classic file that ends before its last value. Any other format passes."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if not (widths := _WIDTHS.get(file.read(4))):
            return
        try:
            needed = _Header(file, *widths).end_of_values()
        except EOFError:
            raise ValueError(f"{path} is cut short: it ends within its header") from None
        except LookupError:
            raise ValueError(f"{path} is damaged: its header names a type or a dimension that does not exist") from None
    if size < needed:
        raise ValueError(f"{path} is cut short: its header describes {needed} bytes, and it has {size}")


def _padded(size: int) -> int:
    return size + -size % 4


class _Header:
    """Reads a header once, from just after its magic number."""

    def __init__(self, file: BinaryIO, count_width: int, offset_width: int) -> None:
        self._file, self._count_width, self._offset_width = file, count_width, offset_width

    def end_of_values(self) -> int:
        records = self._count()
        lengths = [self._dimension() for _ in self._list()]
        self._skip_attributes()
        ends: list[int] = []
        in_records: list[tuple[int, int]] = []  # the start and the size of each variable's values in the first record
        for _ in self._list():
            start, shape, value_size = self._variable(lengths)
            if shape and shape[0] == 0:  # the length that marks the record dimension
                in_records.append((start, math.prod(shape[1:]) * value_size))
            else:
                ends.append(start + math.prod(shape) * value_size)
        # Records are not padded if they have only one variable.
        record_size = in_records[0][1] if len(in_records) == 1 else sum(_padded(size) for _, size in in_records)
        if records:
            ends += [start + (records - 1) * record_size + size for start, size in in_records]
        return max(ends, default=0)

    def _dimension(self) -> int:
        self._skip_values(1)  # the name
        return self._count()

    def _variable(self, lengths: list[int]) -> tuple[int, list[int], int]:
        self._skip_values(1)  # the name
        shape = [lengths[self._count()] for _ in range(self._count())]
        self._skip_attributes()
        value_size = _TYPE_SIZES[self._number(4)]
        self._count()  # the variable's size, which is wrong beyond 4 GiB
        return self._number(self._offset_width), shape, value_size

    def _skip_attributes(self) -> None:
        for _ in self._list():
            self._skip_values(1)  # the name
            self._skip_values(_TYPE_SIZES[self._number(4)])

    def _list(self) -> range:
        self._number(4)  # a tag that says what the list holds
        return range(self._count())

    def _skip_values(self, value_size: int) -> None:
        self._file.seek(_padded(self._count() * value_size), os.SEEK_CUR)

    def _count(self) -> int:
        return self._number(self._count_width)

    def _number(self, width: int) -> int:
        data = self._file.read(width)
        if len(data) < width:
            raise EOFError
        return int.from_bytes(data, "big")
