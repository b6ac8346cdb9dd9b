import pickle

import cftime
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_array_equal
from xarray.testing import assert_identical

import arrayd
from arrayd import _upload


def weather(days=6, start="2020-02-27", seed=1):
    random, time = np.random.default_rng(seed), pd.date_range(start, periods=days)
    heat, rain = random.normal(size=(2, days, 5, 7))
    heat[heat > 0.5], rain[rain > 0.5] = np.nan, np.nan
    return xr.Dataset(
        {
            "heat": (("time", "lat", "lon"), heat.astype("f4"), {"units": "K", "range": np.array([1, 2], "i2"), "xarray": "it's \\ mine"}),
            "rain (mm)": (("time", "lat", "lon"), rain, {"empty": "", "nan": np.nan, "list": [1, "a"]}),
            "land": (("lat", "lon"), np.arange(35).reshape(5, 7) % 3 == 0),
            "lag": ("time", np.arange(days).astype("timedelta64[ms]")),
            "seen": ("time", time.where(time.day != 28) + pd.Timedelta("1ns")),
            "name": ("station", ["Öre", ""]),
        },
        {"time": time, "lat": ("lat", np.linspace(9.1, -9.1, 5, dtype="f4"), {"axis": "Y"}), "station": ["b", "a"], "height": 1.5}
        | {"run": np.datetime64("2001-01-01T06"), "label": "x", "depth": [5, 1, 3]},
        {"title": "t", "version": np.float32(1.1)},
    )


@pytest.mark.parametrize("seed", range(12))
def test_an_ndarray_comes_back(db, monkeypatch, seed):
    random = np.random.default_rng(seed)
    for limit, value in [("_BATCH_VALUES", 700), ("_USUAL_SLAB_VALUES", 1000), ("_MOST_SLAB_VALUES", 3000)]:
        monkeypatch.setattr(_upload, limit, value)
    values = random.normal(size=random.integers(1, [30000, 200, 40, 14][seed % 4], seed % 4 + 1)).astype(
        random.choice(["f2", "<f4", ">f8"])
    )
    values[random.random(values.shape) < random.choice([0, 0.001, 0.5, 1])] = np.nan
    db.put("A", values.T, nan=random.choice(["empty", "null", "keep"]))
    assert_array_equal(db.numpy("A"), values.T)
    assert_array_equal(db.numpy("transpose(A)"), values)


def test_what_nan_becomes(db):
    for nan, counts in [("empty", [1, 1]), ("null", [2, 1]), ("keep", [2, 2])]:
        db.put("A", np.array([1, np.nan]), nan=nan, replace=True)
        assert list(db.numpy("aggregate(A, count(*), count(value))")[0]) == counts


def test_gaps_among_integers(db):
    db.put("A", np.array([1, 2, 3], "i1"))
    query = "project(apply(filter(A, i > 0), v, iif(i = 1, null, value)), v)"
    assert db.numpy("A").dtype == "i1"
    assert_array_equal(db.numpy(query), [np.nan, np.nan, 3], strict=True)
    assert_array_equal(db.numpy(query, fill=-1), np.array([-1, -1, 3], "i1"), strict=True)
    assert_array_equal(db.numpy(query, fill=0.5), [0.5, 0.5, 3])


def test_unbounded_dimensions_end_at_their_last_cells(db):
    db.execute("store(redimension(build(<v:int64>[i=1:2; j=0:2; k=0:1], i * 100 + j * 10 + k), <v:int64>[i=1:*; j=0:*; k=0:1]), A)")
    assert_array_equal(db.numpy("A"), np.add.outer(np.add.outer([100, 200], [0, 10, 20]), [0, 1]))


def test_append_of_ndarrays_keeps_rows_of_nan(db):
    first, second = np.array([[1, 2], [np.nan, np.nan]]), np.array([[5.0, 6]])
    db.put("A", first, append=True)
    db.put("A", second, append=True)
    assert_array_equal(db.numpy("A"), np.concatenate([first, second]))
    db.put("B", first)
    with pytest.raises(ValueError, match="cannot grow"):
        db.put("B", second, append=True)


def test_a_dataset_comes_back(db):
    db.put("W", weather())
    assert_identical(db.xarray("W"), weather())
    assert db.xarray("W").heat.attrs["range"].dtype == "i2"
    assert db.frame("properties(W)").query("name == 'units'").value.tolist() == ["K"]
    db.execute("store(slice(W, time, '2020-02-27'), DAY)")
    assert set(db.xarray("DAY").variables) == {"lat", "heat", "rain (mm)"}
    db.execute("remove(DAY)")
    db.put("W", weather()[["land"]], replace=True)
    assert_identical(db.xarray("W"), weather()[["land"]])
    assert db.frame("list('arrays')").name.tolist() == ["W"]


@pytest.mark.parametrize("calendar", ["360_day", "noleap", "all_leap", "julian", "standard"])
@pytest.mark.parametrize("step", ["D", "250ms"])
def test_calendars_come_back(db, calendar, step):
    time = xr.date_range("0850-02-27", periods=5, freq=step, calendar=calendar, use_cftime=True)
    data = xr.DataArray(np.arange(5), {"time": time}, name="v")
    db.put("A", data[:3])
    db.put("A", data[3:], append=True)
    assert_identical(db.xarray("A").v, data)


def test_a_models_date_is_a_parameter(db):
    db.put("A", xr.DataArray([1, 2], {"time": xr.date_range("2000-02-29", periods=2, calendar="360_day", use_cftime=True)}))
    assert db.frame("filter(A, time = $1)", [cftime.Datetime360Day(2000, 2, 30)]).value.tolist() == [2]


def test_append_extends_the_coordinates(db):
    whole = weather()
    db.put("W", whole.isel(time=slice(4)))
    db.put("W", whole.isel(time=slice(3, None)), append=True)
    assert_identical(db.xarray("W"), whole)

    later = weather(start="2021-01-01")
    for wrong, error, cause in [
        (weather(start="2019-01-01"), arrayd.Error, "time"),
        (later.assign(heat=later.heat.assign_attrs(units="degC")), ValueError, "stored in K"),
        (later.assign(more=later.lag), ValueError, "more"),
    ]:
        with pytest.raises(error, match=cause):
            db.put("W", wrong, append=True)
    assert_identical(db.xarray("W"), whole)
    with pytest.warns(arrayd.Notice, match="height"):
        db.put("W", later.assign_coords(height=2.0), append=True)


def test_an_append_takes_one_step_in_any_order_and_type(db):
    whole = weather()
    db.put("W", whole.isel(time=slice(3)))
    db.put("W", whole.isel(time=3), append=True)
    db.put("W", whole.isel(time=[4]).transpose("lon", "time", ...)[list(whole.variables)[::-1]], append=True)
    db.put(
        "W",
        whole.isel(time=[5]).pipe(lambda last: last.assign(heat=last.heat.astype("f8")).assign_coords(lat=last.lat.astype("f8"))),
        append=True,
    )
    assert_identical(db.xarray("W"), whole)


def test_an_append_converts_only_what_fits(db):
    def counts(values, x):
        return xr.DataArray(values, {"x": x}, name="n")

    db.put("A", counts([1, 2], [0.1, 0.2]))
    db.put("A", counts([3.0, np.nan], np.array([0.2, 0.5], "f4")), append=True)
    with pytest.raises(arrayd.Error, match=r"1\.5"):
        db.put("A", counts([1.5], [7]), append=True)
    assert_identical(db.xarray("A").n, counts([1, 3, np.nan], [0.1, 0.2, 0.5]))


def test_single_steps_make_a_series(db, tmp_path):
    whole = weather()[["heat"]]
    for day in range(3):
        whole.isel(time=day).to_netcdf(tmp_path / f"{day}.nc")
        db.put("A", whole.isel(time=day), append=True)
    db.load_grids("B", sorted(tmp_path.glob("*.nc")))
    for name in "AB":
        assert_identical(db.xarray(name), whole.isel(time=slice(3)))
    db.put("C", whole.isel(time=0))
    with pytest.raises(ValueError, match="holds one time"):
        db.put("C", whole.isel(time=1), append=True)
    with pytest.raises(arrayd.Error, match=r"0\.nc: .*past its last"):
        db.load_grids("D", [tmp_path / "1.nc", tmp_path / "0.nc"])


@pytest.mark.parametrize("version", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"])
@pytest.mark.parametrize("in_records", [[], ["a"], ["a", "b"]])
def test_a_classic_file_that_lacks_any_byte_of_a_value_is_refused(db, tmp_path, version, in_records):
    path = tmp_path / "whole.nc"
    with netCDF4.Dataset(path, "w", format=version) as file:
        file.title = "odd"
        file.createDimension("t", None if in_records else 5)
        file.createDimension("x", 3)
        for name in in_records or ["a"]:
            variable = file.createVariable(name, "i2", ("t", "x"))
            variable.levels = [1.5, 2.5]
            variable[:5] = np.full((5, 3), 0x0707)
    whole = path.read_bytes()
    end_of_values = whole.rindex(b"\x07") + 1
    for size in range(4, end_of_values):
        (tmp_path / "cut.nc").write_bytes(whole[:size])
        with pytest.raises(ValueError, match=r"cut\.nc is cut short"):
            db.load_grids("G", tmp_path / "cut.nc")
    path.write_bytes(whole[:end_of_values])  # without the padding, which some writers leave out
    db.load_grids("G", path)
    assert_array_equal(db.xarray("G").a, np.full((5, 3), 0x0707))


def test_an_append_never_mistakes_one_station_for_another(db):
    data = xr.DataArray(np.arange(8).reshape(4, 2), {"time": pd.date_range("2020", periods=4), "station": ["b", "a"]}, name="v")
    db.put("A", data[:2])
    with pytest.raises(ValueError, match="station must have the same values"):
        db.put("A", data[2:, ::-1], append=True)
    numbered = data.T.drop_vars("station")
    for name, first in [("B", {}), ("C", {"append": True})]:
        db.put(name, numbered[:, :2], **first)
        db.put(name, numbered[:, 2:], append=True)
        assert_identical(db.xarray(name).v, numbered)


def test_companions_go_with_their_array_and_replace_no_other(db):
    db.put("W", weather())
    db.execute("remove(W)")
    assert db.frame("list('arrays')").empty
    db.put("W__land", np.arange(3))
    with pytest.raises(ValueError, match="W__land exists"):
        db.put("W", weather())


@pytest.mark.parametrize("replacement", [pd.DataFrame({"v": [1]}), np.arange(3)])
def test_a_replacement_removes_the_companions_and_no_other_array(db, replacement):
    db.put("W", weather())
    db.put("W__land", np.arange(3), replace=True)
    db.put("W", replacement, replace=True)
    assert sorted(db.frame("list('arrays')").name) == ["W", "W__land"]


def test_an_append_never_mixes_durations_and_numbers(db):
    numbers, durations = np.array([5]), np.array([5], "timedelta64[s]")
    for first, second in (numbers, durations), (durations, numbers):
        db.put("A", xr.DataArray(first, {"x": [1.0]}), replace=True)
        with pytest.raises(ValueError, match="plain numbers"):
            db.put("A", xr.DataArray(second, {"x": [2.0]}), append=True)
        assert_array_equal(db.xarray("A").value, first, strict=True)


@pytest.mark.parametrize("file", ["a.nc", "a.zarr"])
@pytest.mark.filterwarnings("error")
def test_a_query_is_exported(db, tmp_path, file):
    heat = weather().heat.reset_coords(drop=True).assign_attrs(grid_mapping="crs")
    heat.time.attrs["bounds"] = "time_bnds"
    db.put("W", heat)
    db.export_grid("aggregate(filter(W, lon < $1), max(heat) as heat, time, lat)", tmp_path / file, [2])
    found = xr.load_dataset(tmp_path / file)
    xr.testing.assert_equal(found.heat, heat[..., :2].max("lon"))
    assert found.heat.units == "K"
    assert "grid_mapping" not in found.heat.attrs
    assert "bounds" not in found.time.attrs


def test_times_may_stay_numbers(db, tmp_path):
    months = xr.Dataset({"v": ("time", [1, 2])}, {"time": ("time", [0.5, 1.5], {"units": "months since 1960-01-01"})})
    months.to_netcdf(tmp_path / "a.nc")
    with pytest.raises(ValueError, match=r"a\.nc.*decode_times=False"):
        db.load_grids("A", tmp_path / "a.nc")
    db.load_grids("A", tmp_path / "a.nc", decode_times=False)
    assert_identical(db.xarray("A"), months)
    for calendar in ("standard", "360_day"):
        data = xr.Dataset({"v": ("time", [1, 2])}, {"time": xr.date_range("2000-02-29", periods=2, calendar=calendar)})
        db.put("B", data, replace=True)
        numbered = xr.load_dataset(db.url("B"), engine="arrayd", decode_times=False)
        assert np.diff(numbered.time).tolist() == [86400]
        assert_identical(xr.decode_cf(numbered), data)


def test_the_backend_agrees_with_xarray_in_memory(db):
    whole, random = weather(), np.random.default_rng(1)
    db.put("W", whole)

    def choice(n):
        ends = random.integers(-n, n + 1, 2).tolist()
        return [ends[0] % n, slice(*ends), slice(None, None, random.choice([-2, -1, 3])), random.integers(n, size=4), slice(None)][
            random.integers(5)
        ]

    with xr.open_dataset(db.url("W"), engine="arrayd", cache=False) as lazy:
        assert_identical(lazy, whole)
        for _ in range(60):
            key = {dim: choice(n) for dim, n in whole.heat.sizes.items()}
            assert_identical(lazy.isel(key), whole.isel(key))
        assert_identical(
            pickle.loads(pickle.dumps(lazy.heat)).chunk(time=2).mean("time").compute(), whole.heat.chunk(time=2).mean("time").compute()
        )


def test_the_backend_reads_only_what_is_chosen(db):
    """Read whole, this array would take 8 TB."""
    db.execute("create array A <v:double>[y coords int32(1 to 1000000 by 1); x=0:999999]")
    db.put("A", pd.DataFrame({"y": [7], "x": [999_999], "v": [1.5]}), append=True)
    with xr.open_dataset(db.url("A"), engine="arrayd") as lazy:
        assert_array_equal(lazy.v.sel(y=[7, 1_000_000], x=[0, 999_999]), [[np.nan, 1.5], [np.nan, np.nan]])
        assert lazy.v.sel(y=7).sum() == 1.5


def test_the_backend_notices_another_array(db):
    db.put("W", weather())
    with xr.open_dataset(db.url("W"), engine="arrayd") as lazy:
        db.put("W", weather(start="2021-01-01"), replace=True)
        with pytest.raises(RuntimeError, match="has changed"):
            lazy.heat.load()
