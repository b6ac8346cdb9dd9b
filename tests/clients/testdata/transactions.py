"""Real transactions, as the Python drivers ask for them."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import asyncpg
import psycopg
import psycopg2
from expectations import expect


@contextmanager
def raises(kind: type[Exception]) -> Iterator[None]:
    with suppress(kind):
        yield
        raise AssertionError(f"there was no {kind.__name__}")


def values() -> list[int]:
    with psycopg.connect("", autocommit=True) as conn:
        return [v for (v,) in conn.execute("SELECT v FROM t ORDER BY v")]


def check_psycopg3() -> None:
    with psycopg.connect("") as conn, psycopg.connect("", autocommit=True) as other:
        conn.isolation_level = psycopg.IsolationLevel.SERIALIZABLE
        with conn.transaction():
            conn.execute("CREATE TABLE t (v bigint)")
            conn.cursor().executemany("INSERT INTO t VALUES (%s)", [(1,), (2,)])
            with raises(psycopg.errors.DivisionByZero), conn.transaction():
                conn.execute("DROP TABLE t")
                conn.execute("SELECT 1 / 0")
        expect(values(), [1, 2])
        conn.execute("INSERT INTO t SELECT max(v) + 1 FROM t")
        other.execute("INSERT INTO t VALUES (3)")
        with raises(psycopg.errors.SerializationFailure):
            conn.commit()
        expect(conn.info.transaction_status, psycopg.pq.TransactionStatus.IDLE)
    expect(values(), [1, 2, 3])


def check_psycopg2() -> None:
    conn = psycopg2.connect(options="-c default_transaction_isolation=serializable")
    cursor = conn.cursor()
    cursor.execute("DROP TABLE t")
    with raises(psycopg2.errors.UndefinedTable):
        cursor.execute("scan(t)")
    expect(conn.get_transaction_status(), psycopg2.extensions.TRANSACTION_STATUS_INERROR)
    conn.rollback()
    cursor.execute("INSERT INTO t VALUES (4)")
    conn.close()
    expect((values(), conn.notices), ([1, 2, 3], []))


async def check_asyncpg() -> None:
    conn = await asyncpg.connect()
    with raises(ZeroDivisionError):
        async with conn.transaction(isolation="repeatable_read"):
            await conn.copy_records_to_table("t", records=[(5,)])
            expect([row["v"] async for row in conn.cursor("SELECT v FROM t WHERE v > 2 ORDER BY v")], [3, 5])
            raise ZeroDivisionError
    expect(await conn.fetchval("SELECT count(*) FROM t"), 3)
    await conn.close()


check_psycopg3()
check_psycopg2()
asyncio.run(check_asyncpg())
