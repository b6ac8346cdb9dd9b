"""What the Python drivers send for cursors, COPY, typed parameters, cancels and pools."""

import asyncio
import datetime
import decimal
import io

import asyncpg
import psycopg
import psycopg2
from expectations import AWKWARD, expect

SQUARES = [(i, i * i) for i in range(5000)]
MOMENT = datetime.datetime(2020, 1, 2, 3, 4, 5)
ECHO = "apply(build(<v:int64>[i=0:0], 0), p, %s)"
ECHOES = [(query, text) for query in (ECHO, "SELECT %s") for text in AWKWARD]
VALUES = [True, -3, 2**40, 1e-7, float("inf"), "it's \\ é", MOMENT, MOMENT.replace(tzinfo=datetime.UTC)]


def check_psycopg2() -> None:
    conn = psycopg2.connect("")
    cursor = conn.cursor()
    cursor.execute("create array A <v:int64>[i=0:*]")
    cursor.copy_from(io.StringIO("".join(f"{i}\t{v}\n" for i, v in SQUARES)), "A", columns=("i", "v"))
    expect(cursor.rowcount, len(SQUARES))
    with conn.cursor("pieces") as pieces:
        pieces.execute("scan(A)")
        expect(list(pieces), SQUARES)
    for value in VALUES:
        cursor.execute(ECHO, (value,))
        expect(cursor.fetchone()[2], value)
    for query, text in ECHOES:
        cursor.execute(query, (text,))
        expect(cursor.fetchone()[-1], text)
    conn.rollback()
    assert "ROLLBACK undoes nothing" in conn.notices[-1]
    conn.reset()
    conn.close()


def check_psycopg3() -> None:
    with psycopg.connect("") as conn:
        with conn.cursor("pieces") as pieces:
            pieces.execute("filter(A, i >= %s)", (10,))
            expect(list(pieces), SQUARES[10:])
        for options in ("", "(format binary)"):
            with conn.cursor().copy(f"COPY A TO STDOUT {options}") as copy:
                copy.set_types(["int8", "int8"])
                expect(list(copy.rows()), SQUARES)
        for value in [*VALUES, b"\0\xff", decimal.Decimal("1.25")]:
            expect(conn.execute(ECHO, (value,), binary=True).fetchone()[2], value)
        for query, text in ECHOES:
            for cursor in (conn.cursor(), psycopg.ClientCursor(conn)):  # the second writes its parameters into the text
                expect(cursor.execute(query, (text,)).fetchone()[-1], text)
        conn.cursor().executemany("insert(build(<v:int64>[i=0:0], %s), A)", [(n,) for n in range(9, -1, -1)])
        conn.rollback()
        expect(conn.execute("limit(A, 1)").fetchall(), [(0, 0)])


async def check_asyncpg() -> None:
    async with asyncpg.create_pool(min_size=1, max_size=1) as pool:
        async with pool.acquire() as conn, conn.transaction():
            expect([tuple(row) async for row in conn.cursor("scan(A)")], SQUARES)
            await conn.execute("create array B <v:int64>[i=0:*]")
            expect(await conn.copy_records_to_table("B", records=SQUARES), f"COPY {len(SQUARES)}")
        expect(await pool.fetchval("filter(B, i = $1)", 3, column=1), 9)
        await pool.execute("remove(B); store(build(<v:double>[i=0:3], 0.5), B)")
        expect(await pool.fetchval("filter(B, i = $1)", 3, column=1), 0.5)  # prepared again
        for query, text in ECHOES:
            expect((await pool.fetchrow(query % "$1", text))[-1], text)
        try:
            await pool.fetch("filter(build(<v:int64>[i=0:999999999999], i*i), v % 7 = 3)", timeout=0.1)
            raise AssertionError("no timeout")
        except TimeoutError:
            expect(await pool.fetchval("select 1"), 1)


check_psycopg2()
check_psycopg3()
asyncio.run(check_asyncpg())
