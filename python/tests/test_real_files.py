"""Observed sea temperatures, and a model's air temperatures in a 360-day calendar, beside xarray."""

import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from xarray.testing import assert_allclose, assert_identical

import arrayd

VARIABLES = {"ostia_monthly.nc": "surface_temperature", "A1B_north_america.nc": "air_temperature"}


def command(*args, status=0):
    run = subprocess.run([sys.executable, "-m", "arrayd", *args], capture_output=True, text=True)
    assert run.returncode == status, run.stderr
    return run.stderr


@pytest.fixture(params=VARIABLES)
def path(request, real_grids):
    return real_grids / request.param


def test_a_file_comes_back_identical(path, tmp_path):
    original, data = xr.load_dataset(path), tmp_path / "db"
    assert command("load", "--data", data, "G", path) == ""
    assert command("export", "--data", data, "G", tmp_path / "out.nc") == ""
    assert_identical(xr.load_dataset(tmp_path / "out.nc"), original)
    with arrayd.open(data) as db:
        assert_identical(db.xarray("G"), original)
        assert_identical(xr.load_dataset(db.url("G"), engine="arrayd"), original)
        db.export_grid("G", tmp_path / "out.zarr")
        assert_identical(xr.load_dataset(tmp_path / "out.zarr"), original)
        db.load_grids("Z", tmp_path / "out.zarr")
        assert_identical(db.xarray("Z"), original)


def test_one_variable_is_appended(path, tmp_path):
    original, data, name = xr.load_dataset(path), tmp_path / "db", VARIABLES[path.name]
    original.isel(time=slice(20)).to_netcdf(tmp_path / "a.nc")
    original.isel(time=slice(20, None)).to_netcdf(tmp_path / "b.nc")
    command("load", "--data", data, "G", tmp_path / "a.nc", "--var", name)
    command("load", "--data", data, "G", tmp_path / "b.nc", "--var", name, "--append")
    with arrayd.open(data) as db:
        assert_identical(db.xarray("G"), original[[name]])


def test_mistakes_are_named(real_grids, tmp_path):
    path, data = real_grids / "ostia_monthly.nc", tmp_path / "db"
    (tmp_path / "cut.nc").write_bytes(path.read_bytes()[:500_000])
    assert "it has surface_temperature" in command("load", "--data", data, "G", path, "--var", "sst", status=1)
    assert "cut.nc" in command("load", "--data", data, "G", tmp_path / "cut.nc", status=1)
    xr.load_dataset(path).to_netcdf(tmp_path / "classic.nc", format="NETCDF3_64BIT", engine="netcdf4")
    (tmp_path / "cut.nc").write_bytes((tmp_path / "classic.nc").read_bytes()[:-50_000])
    command("load", "--data", data, "WHOLE", tmp_path / "classic.nc")
    assert "cut short" in command("load", "--data", data, "G", tmp_path / "cut.nc", status=1)
    assert "already exists" in command("export", "--data", data, "G", tmp_path / "cut.nc", status=1)
    with arrayd.open(data) as db, pytest.raises(arrayd.Error, match="python -m arrayd load"):
        db.load("G", path)


def test_each_analysis_is_one_query(path, db):
    db.load_grids("G", path)
    v = VARIABLES[path.name]
    values = xr.load_dataset(path)[v].astype("f8").reset_coords(drop=True)

    def check(query, expected):
        (found,) = db.xarray(query).data_vars.values()
        assert_allclose(found, expected.reset_coords(drop=True), rtol=1e-12, atol=1e-9)

    climatology = f"aggregate(G, avg({v}) as usual, month(time) as month, latitude, longitude)"
    usual = values.groupby("time.month").mean()
    check(climatology, usual)
    check(
        f"project(apply(broadcast(G, {climatology}, month(time) as month), anomaly, {v} - usual), anomaly)",
        values.groupby("time.month") - usual,
    )
    weights = np.cos(np.deg2rad(values.latitude.astype("f8")))
    check(f"aggregate(G, weighted_avg({v}, cos(radians(latitude))), time)", values.weighted(weights).mean(["latitude", "longitude"]))
    lat, lon = float(values.latitude[3]) + 0.1, 240.2
    check(f"slice(G, latitude, nearest({lat}), longitude, nearest({lon}))", values.sel(latitude=lat, longitude=lon, method="nearest"))
    target = {"latitude": lat + np.arange(-3.0, 4), "longitude": np.arange(200.3, 330, 7)}
    db.put("TARGET", xr.DataArray(np.ones([len(along) for along in target.values()]), target))
    exact = values.assign_coords(latitude=values.latitude.astype("f8"), longitude=values.longitude.astype("f8"))
    for method in ("linear", "nearest"):
        check(f"interpolate(G, TARGET, method:'{method}')", exact.interp(target, method=method))
