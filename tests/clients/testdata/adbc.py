"""ADBC's PostgreSQL driver, into pyarrow and Polars, on the tables that catalogue_test.go makes."""

import datetime
import os

import adbc_driver_postgresql.dbapi
import polars
from expectations import AWKWARD, expect

URI = "postgresql://{PGHOST}:{PGPORT}/{PGDATABASE}".format(**os.environ)
SCHEMA = [("i", "int64"), ("ts", "timestamp[us]"), ("sensor", "string"), ("value", "double"), ("ok", "bool"), ("n", "int32")]

with adbc_driver_postgresql.dbapi.connect(URI) as conn, conn.cursor() as cursor:
    cursor.execute("SELECT * FROM readings ORDER BY i")
    table = cursor.fetch_arrow_table()
    expect([(field.name, str(field.type)) for field in table.schema], SCHEMA)
    expect(table["value"].to_pylist(), [1.5, 2.5, 4.0, None])
    expect(table["ts"][0].as_py(), datetime.datetime(2020, 1, 1))

    expect([(field.name, str(field.type)) for field in conn.adbc_get_table_schema("readings")], SCHEMA)
    (database,) = conn.adbc_get_objects(catalog_filter="arrayd", db_schema_filter="public").read_all().to_pylist()
    tables = {t["table_name"]: t for t in database["catalog_db_schemas"][0]["db_schema_tables"]}
    expect({name: t["table_type"] for name, t in tables.items()}, {"Peaks": "table", "events": "table", "readings": "table", "totals": "view"})
    expect([c["column_name"] for c in tables["readings"]["table_columns"]], [name for name, _ in SCHEMA])

    expect(polars.read_database('SELECT "signalValue" FROM "Peaks"', conn)["signalValue"].to_list(), [0.5, 1.5])

    # Older versions of the driver take parameters only in a statement that gives no rows.
    cursor.execute("create array texts <p:string>[i=0:0]")
    for write in ("INSERT INTO texts VALUES (0, $1)", "store(build(texts, $1), texts)"):
        for text in AWKWARD:
            cursor.execute("delete(texts, true)")
            cursor.executemany(write, [(text,)])
            cursor.execute("SELECT p FROM texts")
            expect(cursor.fetch_arrow_table()["p"].to_pylist(), [text])

for query in ("SELECT count(*) AS n FROM readings", "aggregate(readings, count(*) as n)"):
    expect(polars.read_database_uri(query, URI, engine="adbc")["n"].to_list(), [4])
