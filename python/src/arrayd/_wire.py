"""A connection that sends statements and carries Arrow streams.

psycopg connects, and turns parameters into bytes. Statements go through its wrapper of libpq, since its own COPY
would write parameters into the statement's text, and would queue a whole upload in memory if the server were slower.
"""

import json
import os
import selectors
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from urllib.parse import quote, urlencode

import cftime
import numpy as np
import pandas as pd
import psycopg
import pyarrow as pa
from psycopg import pq
from psycopg.abc import Buffer
from psycopg.adapt import PyFormat, Transformer
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import Int8

from arrayd._afl import enclosed, is_name, quote_name, quote_text, scan
from arrayd._notice import notify
from arrayd._schema import Schema

Params = Sequence[object]

_END_OF_STREAM = b"\xff\xff\xff\xff\x00\x00\x00\x00"
_UPLOAD_BYTES = 1 << 18  # in one message of the protocol
_EXCERPT = 60  # characters on either side of a fault


def settings_of(url: str, **settings: str | int | None) -> dict[str, str]:
    """Returns libpq's settings, with arrayd's defaults where neither the caller nor the environment has a value."""
    given = conninfo_to_dict(url.replace("arrayd://", "postgresql://", 1), **settings)
    defaults = {"host": os.environ.get("PGHOST", "127.0.0.1"), "port": os.environ.get("PGPORT", "1239")}
    if "," in str(given.get("host", defaults["host"])):
        # By itself libpq takes the first host that answers, which may be a follower, and waits for ever on one that is paused.
        defaults["target_session_attrs"] = os.environ.get("PGTARGETSESSIONATTRS", "primary")
        defaults["connect_timeout"] = os.environ.get("PGCONNECT_TIMEOUT", "3")
    return defaults | {key: str(value) for key, value in given.items()}


def _parameter(value: object) -> object:
    if value is pd.NaT or value is pd.NA or value is np.ma.masked:
        return None
    # Of a time or a duration in nanoseconds, item would give a bare integer.
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    if isinstance(value, np.timedelta64):
        return value.astype("timedelta64[us]").item()
    if isinstance(value, np.generic):
        return _parameter(value.item())
    if isinstance(value, cftime.datetime):
        return value.isoformat(" ")
    if hasattr(value, "__array__"):  # also an index, a Series or a DataArray, which may hold just one value
        values = value if isinstance(value, np.ma.MaskedArray) else np.asarray(value)
        return _parameter(list(values) if values.ndim else values[()])
    if isinstance(value, list | tuple | range):
        return [_parameter(item) for item in value]
    if type(value) is int and -(2**63) <= value < 2**63:
        return Int8(value)  # psycopg would choose the narrowest type, in which arithmetic overflows
    return value


def _error_of(result: pq.abc.PGresult, query: str, start: int) -> psycopg.Error:
    """Libpq would show the whole statement. This shows only the caller's query, which starts after so many characters."""
    error = psycopg.errors.error_from_result(result)
    if error.sqlstate is None:  # it is libpq's own
        return error
    lines, at = [error.diag.message_primary or ""], int(error.diag.statement_position or 0) - 1 - start
    if query and at >= 0:
        line_number = query.count("\n", 0, at) + 1
        label = f"LINE {line_number}: "
        before, after = query[:at].rpartition("\n")[2][-_EXCERPT:].replace("\t", " "), query[at:].partition("\n")[0][:_EXCERPT]
        lines += [label + before + after, " " * len(label + before) + "^"]
    if error.diag.message_hint:
        lines.append("HINT:  " + error.diag.message_hint)
    error.args = ("\n".join(lines),)
    return error


class Connection:
    """One connection. Threads take turns on it."""

    def __init__(self, settings: dict[str, str]) -> None:
        self.settings = settings
        self._connection = psycopg.connect(psycopg.conninfo.make_conninfo("", **settings), autocommit=True)
        self._libpq = self._connection.pgconn
        self._turn = threading.Lock()
        self._reservation = threading.RLock()
        self._has_answered = True
        self._callers_query = ("", 0)  # within the statement in hand, and where it starts
        notices: list[str] = []
        self._notices = notices
        self._connection.add_notice_handler(lambda notice: notices.append(notice.message_primary or ""))

    def close(self) -> None:
        self._connection.close()

    def url(self, scheme: str, path: str) -> str:
        """Returns the settings as a URL, without the password."""
        public = {key: value for key, value in self.settings.items() if key not in ("password", "sslpassword", "dbname")}
        return f"{scheme}:///{quote(path, safe='')}?{urlencode(public, quote_via=quote)}"

    @property
    def status(self) -> pq.TransactionStatus:
        return pq.TransactionStatus(self._libpq.transaction_status)

    @property
    def in_transaction(self) -> bool:
        return self.status in (pq.TransactionStatus.INTRANS, pq.TransactionStatus.INERROR)

    @contextmanager
    def reserved(self) -> Iterator[bool]:
        """Keeps other threads' statements out for the length of a block. Gives whether a transaction is open."""
        with self._reservation:
            with self._turn:
                is_open = self.in_transaction
            yield is_open

    def execute(self, statement: str, params: Params = ()) -> pq.abc.PGresult:
        with self._statement(statement, params, (statement, 0)):
            return self._result()

    def describe(self, name: str) -> Schema:
        with self._statement("DESCRIBE QUERY " + quote_text(scan(name)), ()):
            return Schema.from_description(json.loads(self._result().get_value(0, 0) or b""))

    def find(self, name: str) -> Schema | None:
        """Describes an array, if there is one of that name."""
        with self.reserved() as in_transaction:
            if in_transaction:  # which the error would spoil
                self.execute("SAVEPOINT find")
            try:
                found = self.describe(name)
            except psycopg.errors.UndefinedTable:
                found = None
                if in_transaction:
                    self.execute("ROLLBACK TO find")
            if in_transaction:
                self.execute("RELEASE find")
            return found

    @contextmanager
    def download(self, query: str, params: Params = (), *, dense: bool = False) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch]]]:
        """Runs a query. If the block is left before the last batch, the query is cancelled."""
        statement = f"COPY {enclosed(query)} TO STDOUT (FORMAT arrow{', DENSE' if dense else ''})"
        with self._statement(statement, params, ("" if is_name(query) else query, len("COPY ("))):
            self._result()
            messages = self._copied_messages()
            schema = pa.ipc.read_schema(next(messages))
            yield schema, (pa.ipc.read_record_batch(message, schema) for message in messages)

    def table(self, query: str, params: Params = ()) -> pa.Table:
        with self.download(query, params) as (schema, batches):
            return pa.Table.from_batches(batches, schema)

    def upload(self, name: str, options: Sequence[str], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
        """Stores all of the batches in one commit or, after any error, none."""
        with self._statement(f"COPY {quote_name(name)} FROM STDIN (FORMAT arrow, {', '.join(options)})", ()):
            self._result()
            self._send(schema.serialize())
            for batch in batches:
                self._send(batch.serialize())
            self._send(_END_OF_STREAM)
            self._libpq.put_copy_end()
            self._result()

    @contextmanager
    def _statement(self, text: str, params: Params, callers_query: tuple[str, int] = ("", 0)) -> Iterator[None]:
        if isinstance(params, str | bytes | dict):
            raise TypeError("the parameters are a list, with a value for each of $1, $2 and so on")
        if "\0" in text:  # libpq would end the statement there
            raise ValueError("a query, a name or a property cannot hold the character NUL")
        with ExitStack() as turn:
            with self._reservation:
                turn.enter_context(self._turn)
            transformer = Transformer(self._connection)
            values = transformer.dump_sequence([_parameter(value) for value in params], [PyFormat.AUTO] * len(params))
            self._libpq.send_query_params(text.encode(), values, transformer.types, transformer.formats)
            self._has_answered, self._callers_query = False, callers_query
            try:
                yield
            finally:
                self._become_idle()
                notices, self._notices[:] = list(self._notices), []
        for notice in notices:
            notify(notice)

    def _become_idle(self) -> None:
        """Stops whatever is left of the statement, as after Ctrl-C. If that is interrupted too, the connection is closed."""
        try:
            if not self._has_answered and not self._connection.closed:
                self._connection.cancel_safe()
            while not self._connection.closed and (result := self._next_result()):
                if result.status == pq.ExecStatus.COPY_IN:
                    self._libpq.put_copy_end(b"the upload was interrupted")
                while result.status == pq.ExecStatus.COPY_OUT and self._next_copy_data():
                    pass
        except BaseException:
            self.close()
            raise

    def _result(self) -> pq.abc.PGresult:
        result = self._next_result()
        if result is None:
            raise psycopg.OperationalError("the server gave no answer")
        self._has_answered = result.status not in (pq.ExecStatus.COPY_IN, pq.ExecStatus.COPY_OUT)
        if result.status == pq.ExecStatus.FATAL_ERROR:
            raise _error_of(result, *self._callers_query)
        return result

    def _next_result(self) -> pq.abc.PGresult | None:
        self._flush()
        while self._libpq.is_busy():
            self._wait(selectors.EVENT_READ)
        return self._libpq.get_result()

    def _copied_messages(self) -> Iterator[pa.Buffer]:
        """The server sends each of Arrow's messages as one of COPY's, so they are read where they lie."""
        while data := self._next_copy_data():
            if len(data) > len(_END_OF_STREAM):
                yield pa.py_buffer(data)
        self._result()

    def _next_copy_data(self) -> Buffer:
        """Returns no bytes after the last."""
        while (received := self._libpq.get_copy_data(1))[0] == 0:
            self._wait(selectors.EVENT_READ)
        return received[1]

    def _send(self, data: Buffer) -> None:
        view = memoryview(data)
        for start in range(0, len(view), _UPLOAD_BYTES):
            self._libpq.put_copy_data(view[start : start + _UPLOAD_BYTES])
            self._flush()

    def _flush(self) -> None:
        while self._libpq.flush():
            self._wait(selectors.EVENT_READ | selectors.EVENT_WRITE)

    def _wait(self, events: int) -> None:
        """Waits in Python, where Ctrl-C is noticed, and not in libpq."""
        with selectors.PollSelector() as selector:
            selector.register(self._libpq.socket, events)
            selector.select()
        self._libpq.consume_input()
