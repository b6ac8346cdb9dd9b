"""SQLAlchemy's inspector and pandas, on the tables that catalogue_test.go makes. It suits SQLAlchemy 1.4 and 2."""

import datetime

import pandas
import sqlalchemy
from expectations import AWKWARD, expect

engine = sqlalchemy.create_engine("postgresql+psycopg2://")
inspector = sqlalchemy.inspect(engine)

expect(inspector.default_schema_name, "public")
expect(inspector.get_schema_names(), ["information_schema", "public"])
expect(sorted(inspector.get_table_names()), ["Peaks", "events", "readings"])
expect(inspector.get_view_names(), ["totals"])
expect([inspector.has_table(name) for name in ("Peaks", "nothing", "scan(Peaks)")], [True, False, False])
expect(
    [(c["name"], str(c["type"]), c["nullable"], c["default"]) for c in inspector.get_columns("readings")],
    [
        ("i", "BIGINT", False, None),
        ("ts", "TIMESTAMP", True, None),
        ("sensor", "TEXT", True, None),
        ("value", "DOUBLE_PRECISION" if sqlalchemy.__version__ < "2" else "DOUBLE PRECISION", True, None),
        ("ok", "BOOLEAN", True, None),
        ("n", "INTEGER", False, "7"),
    ],
)
expect(inspector.get_pk_constraint("readings")["constrained_columns"], [])
for listing in (inspector.get_foreign_keys, inspector.get_indexes, inspector.get_unique_constraints, inspector.get_check_constraints):
    expect(listing("readings"), [])
assert "readings" in inspector.get_view_definition("totals")
assert "sensor:string" in inspector.get_table_comment("readings")["text"]

metadata = sqlalchemy.MetaData()
metadata.reflect(engine, views=True)
readings = metadata.tables["readings"]
with engine.connect() as conn:
    total = sqlalchemy.func.sum(readings.c.value)
    query = sqlalchemy.select(readings.c.sensor, total).where(readings.c.ok).group_by(readings.c.sensor).order_by(total.desc()).limit(5)
    expect([tuple(row) for row in conn.execute(query)], [("b", 2.5), ("a", 1.5)])
    for text in AWKWARD:
        expect(conn.execute(sqlalchemy.select(sqlalchemy.literal(text))).scalar(), text)

    frame = pandas.read_sql_table("readings", conn)
    expect(list(frame["sensor"][:3]), ["a", "b", "a"])
    expect(frame["ts"][0], datetime.datetime(2020, 1, 1))
    expect(list(pandas.read_sql_table("Peaks", conn, columns=["signalValue"])["signalValue"]), [0.5, 1.5])
    expect(len(pandas.read_sql_table("totals", conn)), 3)
