import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import arrayd


def test_every_type_comes_back(db):
    random, rows = np.random.default_rng(1), 30_000
    columns = {
        t: random.integers(np.iinfo(t).min, np.iinfo(t).max, rows, t) for u in ("", "u") for b in (8, 16, 32, 64) for t in [f"{u}int{b}"]
    }
    columns |= {"single": random.normal(size=rows).astype("f4"), "double": random.normal(size=rows), "bool": random.random(rows) < 0.5}
    columns["time"] = random.integers(-(2**33), 2**33, rows).astype("datetime64[s]")
    table = pa.table({name: pa.array(values, mask=random.random(rows) < 0.1) for name, values in columns.items()})
    table = table.append_column("zoned", table["time"].cast(pa.timestamp("s", "UTC")))
    table = table.append_column('a "name", (odd)', pa.array(random.choice(["", "ü", "a\nb", None], rows), pa.large_string()))
    table = table.append_column("bytes", table.columns[-1].cast(pa.large_binary()))
    db.put("T", table)
    assert db.arrow("T").drop_columns("row").equals(table)
    assert db.frame("T").uint64.dropna().tolist() == table["uint64"].drop_null().to_pylist()


def test_what_pandas_has(db):
    frame = pd.DataFrame(
        {
            "kind": pd.Categorical(["a", None]),
            "n": pd.array([2**60 + 1, None]),
            "x": [np.nan, 1.5],
            "day": [datetime.date(2020, 1, 2), None],
            3: None,
        },
        index=pd.Index(["p", "q"], name="row"),
    )
    db.put("T", frame)
    rows = db.arrow("T").to_pylist()
    assert rows == [
        {"row_": 0, "row": "p", "kind": "a", "n": 2**60 + 1, "x": None, "day": datetime.datetime(2020, 1, 2), "3": None},
        {"row_": 1, "row": "q", "kind": None, "n": None, "x": 1.5, "day": None, "3": None},
    ]
    db.put("T", frame[["x"]], replace=True, nan="keep")
    assert np.isnan(db.arrow("T")["x"][0].as_py())


def test_append_matches_names_and_takes_the_arrays_types(db):
    db.put("T", pd.DataFrame({"a": [1], "b": [0.5]}), append=True)
    db.put("T", pd.DataFrame({"b": [2], "a": [3.0]}), append=True)
    assert_frame_equal(db.frame("T"), pd.DataFrame({"row": [0, 1], "a": [1, 3], "b": [0.5, 2]}))
    with pytest.raises(arrayd.Error, match="row 2, column a"):
        db.put("T", pd.DataFrame({"a": [1, 1.5]}), append=True)
    with pytest.raises(arrayd.Error, match="already"):
        db.put("T", pd.DataFrame({"a": [1]}))
    assert len(db.frame("T")) == 2


def test_append_replaces_rows_only_if_asked_to(db):
    db.put("A", pd.DataFrame({"a": [1, 2]}))
    db.put("B", pd.DataFrame({"a": [7]}))
    with pytest.raises(ValueError, match="would replace the rows of A"):
        db.put("A", db.frame("B"), append=True)
    db.put("A", db.frame("B").drop(columns="row"), append=True)
    assert db.frame("A").a.tolist() == [1, 2, 7]
    db.put("A", db.frame("B"), append=True, dims=["row"])
    assert db.frame("A").a.tolist() == [7, 2, 7]


def test_append_replaces_no_rows_where_a_column_has_taken_the_name_row(db):
    db.put("A", pd.DataFrame({"row": ["p", "q"]}))
    db.put("B", pd.DataFrame({"row": ["z"]}))
    with pytest.raises(ValueError, match="column row_ would replace the rows of A"):
        db.put("A", db.frame("B"), append=True)
    db.put("A", db.frame("B").drop(columns="row_"), append=True)
    assert db.frame("A").row.tolist() == ["p", "q", "z"]


def test_append_refuses_other_dims(db):
    frame = pd.DataFrame({"k": [1], "v": [2]})
    db.put("A", frame)
    with pytest.raises(ValueError, match=r"has the dimensions \['row'\]"):
        db.put("A", frame, append=True, dims="k")
    assert len(db.frame("A")) == 1


def test_append_notices_times_of_the_other_kind(db):
    naive = pd.DataFrame({"at": pd.to_datetime(["2020-01-01 09:00"])})
    zoned = naive.assign(at=naive["at"].dt.tz_localize("Asia/Tokyo"))
    for first, second in (naive, zoned), (zoned, naive):
        db.put("T", first, replace=True)
        with pytest.warns(arrayd.Notice, match="with and without a zone"):
            db.put("T", second, append=True)


def test_append_to_a_table_of_sql(db):
    db.execute("CREATE TABLE t (k text, v integer)")
    for _ in range(2):
        db.put("t", pd.DataFrame({"v": [1, None], "k": ["a", None]}), append=True)
    assert db.arrow("t").to_pydict() == {"k": ["a", None] * 2, "v": [1, None] * 2}
    db.put("t", pd.DataFrame({"v": [np.nan]}), append=True)
    assert len(db.frame("t")) == 5


def test_columns_become_dimensions(db):
    days = pd.to_datetime(["2020-01-02", "2020-01-01", "2020-01-02"])
    db.put("T", pd.DataFrame({"rain": [1, 2, np.nan], "station": [-1, 0, 0], "day": days}), dims=["day", "station"])
    db.put("T", pd.DataFrame({"rain": [4.0], "station": [0], "day": pd.to_datetime(["2020-01-05"])}), append=True)
    rain = db.xarray("T").rain
    assert rain.day.dt.day.values.tolist() == [1, 2, 5]
    np.testing.assert_array_equal(rain.sel(station=[-1, 0]), [[np.nan, 2], [1, np.nan], [np.nan, 4]])


def test_an_empty_table_keeps_its_columns(db):
    db.put("T", pd.DataFrame({"a": np.zeros(0, "int16")}))
    assert db.frame("T").dtypes.to_dict() == {"row": "int64", "a": "int16"}
    assert db.numpy("T").shape == (0,)


def test_what_would_be_lost_is_said(db):
    with pytest.warns(arrayd.Notice, match="fractions of a second"):
        db.put("T", pd.DataFrame({"t": pd.to_datetime(["1969-12-31 23:59:59.5"])}))
    with pytest.raises(TypeError, match="v holds list"):
        db.put("U", pd.DataFrame({"v": [[1]]}))
    with pytest.raises(ValueError, match="cannot be a dimension"):
        db.put("U", pd.DataFrame({"k": ["a"], "v": [1]}), dims=["k"])
    with pytest.raises(arrayd.Error, match="NUL"):
        db.put("U", pd.DataFrame({"k": ["a\0"]}))


def test_sql_gives_arrays_along_its_rows(db):
    db.put("T", pd.DataFrame({"k": ["b", "a", "b"], "v": [1, 2, 3]}))
    query = "SELECT k, sum(v) AS total FROM T GROUP BY k ORDER BY k"
    assert db.numpy(query).tolist() == [("a", 2), ("b", 4)]
    assert db.xarray(query).total.values.tolist() == [2, 4]


def test_a_series_is_a_table_of_one_column(db):
    series = pd.Series([1.5, 2.5], pd.date_range("2020", periods=2, name="time", unit="s"))
    db.put("A", series, dims="time")
    assert db.xarray("A").value.to_series().equals(series)
    with pytest.raises((TypeError, ValueError), match="the column mixed"):
        db.put("B", pd.Series([1, "a"], name="mixed"))
