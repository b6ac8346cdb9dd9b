"""The package's interface."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from os import PathLike
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import xarray as xr
from numpy.typing import NDArray

from arrayd import _files, _programs
from arrayd._afl import enclosed, is_name, quote_name
from arrayd._appends import with_time_dimension
from arrayd._datasets import Mode, put_dataset, read_dataset, whole_dataset
from arrayd._download import read_grid
from arrayd._notice import about
from arrayd._programs import AnyPath
from arrayd._tables import frame_of, put_table, table_of
from arrayd._transactions import Isolation, atomically, transaction
from arrayd._upload import NaN
from arrayd._wire import Connection, Params, settings_of

Paths = AnyPath | Iterable[AnyPath]


def connect(url: str = "", *, binary: AnyPath = "arrayd", **settings: str | int | None) -> "Database":
    """Connects to a server, at a URL or with libpq's settings, such as host, port, user and password.

    What is left out follows the PG variables, and then arrayd's defaults. Binary is the program that load() runs.
    """
    return Database(Connection(settings_of(url, **settings)), binary)


def open(path: AnyPath, *, memory: str | None = None, binary: AnyPath = "arrayd") -> "Database":
    """Opens a data directory, which is created if need be, in a server that ends with close() or with this process.

    Memory is a size such as "8GiB". The default is half of the machine's.
    """
    with ExitStack() as on_failure:
        server = _programs.PrivateServer(binary, path, memory)
        on_failure.callback(server.stop)
        database = Database(Connection({"host": server.host, "port": "1239", "user": "arrayd", "sslmode": "disable"}), binary, server)
        on_failure.pop_all()
    return database


def _listed(paths: Paths) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]


def _names(names: Sequence[str]) -> Sequence[str]:
    """A single name is a sequence too, but of its letters."""
    return [names] if isinstance(names, str) else names


def _mode(append: bool, replace: bool) -> Mode:
    if append and replace:
        raise ValueError("give append or replace, not both")
    return "append" if append else "replace" if replace else "create"


class Database:
    """A database, as connect() and open() return it. Threads may share it, and take turns.

    A query is AFL, SQL or the name of an array. Params has the values of $1, $2 and so on. An error of the server raises
    Error, and a notice is a warning of the class Notice. Ctrl-C cancels the statement, and the database stays usable.
    """

    def __init__(self, connection: Connection, binary: AnyPath, server: _programs.PrivateServer | None = None) -> None:
        self._connection, self._binary, self._server = connection, binary, server

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()
        if self._server:
            self._server.stop()

    def transaction(self, isolation: Isolation = "serializable") -> AbstractContextManager[None]:
        """Makes a block's statements read one snapshot and commit as one. An exception rolls them back.

        If another writer has come between, Conflict is raised, and the block should be run again. A block within
        another is a savepoint. Other threads wait for the block's end.
        """
        return transaction(self._connection, isolation)

    def _refuse_in_transaction(self, method: str) -> None:
        with self._connection.reserved() as in_transaction:
            if in_transaction:
                raise RuntimeError(f"{method} has a connection of its own, so it cannot be part of a transaction")

    def execute(self, statement: str, params: Params = ()) -> None:
        """Runs a statement for what it does, such as store or create."""
        self._connection.execute(statement, params)

    def arrow(self, query: str, params: Params = ()) -> pa.Table:
        """Returns a row for each cell, with a column for each dimension and then for each attribute."""
        return self._connection.table(query, params)

    def frame(self, query: str, params: Params = ()) -> pd.DataFrame:
        """Returns a row for each cell, with a column for each dimension and then for each attribute."""
        return frame_of(self.arrow(query, params))

    def numpy(self, query: str, params: Params = (), *, fill: object = None) -> NDArray[Any]:
        """Returns the result's whole grid, as a structured array if it has several attributes.

        Empty cells and nulls hold fill. By default that is NaN, NaT or None, and integers with gaps become floats.
        """
        grid = read_grid(self._connection, query, params)
        columns = [cells.filled(fill) for cells in grid.cells]
        if len(columns) == 1:
            return columns[0]
        fields = [(attribute.name, column.dtype) for attribute, column in zip(grid.schema.attributes, columns, strict=True)]
        return np.asarray(np.rec.fromarrays(columns, fields))

    def xarray(self, query: str, params: Params = ()) -> xr.Dataset:
        """Returns a variable for each attribute, with the result's coordinates, and its properties as attrs.

        The bare name of an array gives all that put() stored under that name.
        """
        if is_name(query) and not params:
            with transaction(self._connection):
                return whole_dataset(self._connection, query)
        return read_dataset(self._connection, query, params)

    def url(self, name: str) -> str:
        """Returns an array's address for xarray.open_dataset, which reads it lazily. The address has no password."""
        return self._connection.url("arrayd", name)

    def put(
        self,
        name: str,
        data: "pd.DataFrame | pd.Series[Any] | pa.Table | NDArray[Any] | xr.DataArray | xr.Dataset",
        *,
        append: bool = False,
        replace: bool = False,
        dims: Sequence[str] = (),
        nan: NaN = "empty",
    ) -> None:
        """Stores data as an array. It is an error if the array exists, unless append or replace is given.

        Dims chooses the columns of a table that become dimensions, or names those of an ndarray. NaN becomes null, and
        a cell with only nulls is left empty. With nan="null" such cells stay, and with nan="keep" NaN is a value.
        """
        mode, dims = _mode(append, replace), _names(dims)
        if nan not in get_args(NaN):
            raise ValueError(f"nan is 'empty', 'null' or 'keep'; got {nan!r}")
        if isinstance(data, pd.Series):
            data = data.to_frame("value" if data.name is None else data.name)
        if isinstance(data, pd.DataFrame | pa.Table):
            put_table(self._connection, name, table_of(data, nan) if isinstance(data, pd.DataFrame) else data, mode, dims, nan)
        else:
            atomically(self._connection, lambda: put_dataset(self._connection, name, _as_dataset(data, dims), mode, nan))

    def load(
        self,
        name: str,
        paths: Paths,
        *,
        meta: AnyPath | pd.DataFrame | None = None,
        **flags: object,
    ) -> None:
        """Loads files as `arrayd load` does. Its flags are keywords, as in chr_style="ucsc", and meta may be a DataFrame."""
        self._refuse_in_transaction("load")
        with tempfile.TemporaryDirectory() as folder:
            if isinstance(meta, pd.DataFrame):
                sheet = Path(folder, "meta.csv")
                meta.to_csv(sheet, index=any(meta.index.names))
                meta = sheet
            _programs.load(self._binary, self._connection, name, _listed(paths), flags | {"meta": meta})

    def load_grids(
        self,
        name: str,
        paths: Paths,
        *,
        variables: Sequence[str] = (),
        append: bool = False,
        replace: bool = False,
        nan: NaN = "empty",
        decode_times: bool = True,
    ) -> None:
        """Stores NetCDF files or Zarr stores as put() would their Datasets. Those after the first are appended.

        Without decode_times, times stay the numbers that the files have, as they must if they count months.
        """
        if not (files := _listed(paths)):
            raise ValueError("there are no files to load")
        for number, path in enumerate(files):
            with about(str(path)), _files.open_grids(path, _names(variables), decode_times) as opened:
                dataset = with_time_dimension(opened) if number == 0 and len(files) > 1 and not append else opened
                self.put(name, dataset, append=append or number > 0, replace=replace and number == 0, nan=nan)

    def export_grid(self, query: str, path: AnyPath, params: Params = ()) -> None:
        """Writes what xarray() would return as a new NetCDF file or Zarr store, whose name ends in .nc or .zarr."""
        self._refuse_in_transaction("export_grid")
        _files.export(self._connection, query, Path(path), params)

    def subscribe(self, view: str, params: Params = ()) -> "Subscription":
        """Follows a continuous view, or a query of a stream, on a connection of its own."""
        return Subscription(self._connection.settings, "subscribe" + (f"({quote_name(view)})" if is_name(view) else enclosed(view)), params)


def _as_dataset(data: object, dims: Sequence[str]) -> xr.Dataset:
    if isinstance(data, np.ndarray):
        names = list(dims) or [chr(ord("i") + d) for d in range(data.ndim)]
        fields = {field: data[field] for field in data.dtype.names} if data.dtype.names else {"value": data}
        return xr.Dataset({field: (names, values) for field, values in fields.items()})
    if not isinstance(data, xr.DataArray | xr.Dataset):
        raise TypeError(f"expected a DataFrame, a Series, an Arrow table, an ndarray, a DataArray or a Dataset; got {type(data).__name__}")
    if dims:
        raise ValueError("dims is for tables and ndarrays; xarray's objects name their own")
    return data if isinstance(data, xr.Dataset) else data.to_dataset(name="value" if data.name is None else data.name)


class Subscription(Iterator[pd.DataFrame]):
    """An endless iterator of rows, as they come. It has begun when it is returned, so it misses no later change."""

    def __init__(self, settings: dict[str, str], query: str, params: Params) -> None:
        with ExitStack() as stack:
            connection = Connection(settings)
            stack.callback(connection.close)
            _, self._batches = stack.enter_context(connection.download(query, params))
            self._stack = stack.pop_all()

    def __next__(self) -> pd.DataFrame:
        try:
            return frame_of(pa.Table.from_batches([next(self._batches)]))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._batches = iter(())
        self._stack.close()
