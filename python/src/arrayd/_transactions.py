"""Blocks of statements that commit as one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, get_args

import psycopg

from arrayd._wire import Connection

Isolation = Literal["serializable", "repeatable read"]

Conflict = psycopg.errors.SerializationFailure


@contextmanager
def transaction(connection: Connection, isolation: Isolation = "repeatable read") -> Iterator[None]:
    """Commits at the block's end, and rolls back after an exception. Within another it is a savepoint."""
    if isolation not in get_args(Isolation):
        raise ValueError(f"isolation is 'serializable' or 'repeatable read'; got {isolation!r}")
    with connection.reserved() as is_nested:
        connection.execute("SAVEPOINT block" if is_nested else f"BEGIN ISOLATION LEVEL {isolation}")
        try:
            yield
            if connection.status == psycopg.pq.TransactionStatus.INERROR:  # COMMIT would roll back without a word
                raise psycopg.errors.InFailedSqlTransaction("the transaction is rolled back, since an error was caught within it")
            connection.execute("RELEASE block" if is_nested else "COMMIT")
        except BaseException:
            if connection.in_transaction:
                for statement in ("ROLLBACK TO block", "RELEASE block") if is_nested else ("ROLLBACK",):
                    connection.execute(statement)
            raise


def atomically(connection: Connection, work: Callable[[], None]) -> None:
    """Does work as one commit, and again after each conflict. Within a transaction a conflict is that transaction's."""
    with connection.reserved() as is_nested:
        while True:
            try:
                with transaction(connection):
                    return work()
            except Conflict:
                if is_nested:
                    raise
