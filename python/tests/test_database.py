import datetime
import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import arrayd

ENDLESS = "aggregate(build(<v:double>[i=0:999999999999], sin(i)), sum(v))"


def one(db, query, params=()):
    return db.arrow(query, params).columns[-1][0].as_py()


@pytest.mark.parametrize(
    "value", [7, -(2**63), 0.1, True, "it's a \\ ); remove(A) -- %s ü", b"\0\xff", datetime.datetime(2020, 2, 29, 1, 2, 3), None]
)
def test_a_parameter_comes_back(db, value):
    assert one(db, "SELECT $1", [value]) == value


def test_parameters_of_numpy_and_lists(db):
    db.put("A", np.arange(10))
    assert db.frame("filter(A, value in ($1) and i % 2 = $2); ", [np.array([3, 4, 5]), np.int8(1)]).i.tolist() == [3, 5]
    assert one(db, "SELECT $1 * $2 -- not in 16 bits", [30000, 30000]) == 900_000_000
    assert one(db, "SELECT $1", [np.datetime64("2020-01-02", "ns")]) == datetime.datetime(2020, 1, 2)
    assert one(db, "SELECT $1", [xr.DataArray(pd.date_range("2020", periods=2))[1]]) == datetime.datetime(2020, 1, 2)
    assert db.frame("filter(A, value in ($1))", [pd.Series([1, 8])]).i.tolist() == [1, 8]
    with pytest.raises(TypeError, match="a list"):
        db.frame("SELECT $1", "a")


def test_a_missing_value_is_a_null_parameter(db):
    for missing in (pd.NaT, pd.NA, np.datetime64("NaT"), np.ma.masked):
        assert one(db, "SELECT $1", [missing]) is None
    db.put("A", np.arange(3))
    assert db.frame("filter(A, i in ($1))", [np.ma.array([0, 2], mask=[False, True])]).i.tolist() == [0]


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_a_duration_is_no_parameter_in_any_unit(db, unit):
    with pytest.raises(arrayd.Error, match="AFL has none"):
        db.frame("SELECT $1", [np.timedelta64(1000, unit)])


def test_an_error_leaves_the_database_usable(db):
    for query, state in [("scan(NONE)", "42P01"), ("build(<v:int64>[i=0:999999], 1 / (i - 900000))", "22012")]:
        with pytest.raises(arrayd.Error) as raised:
            db.numpy(query)
        assert raised.value.sqlstate == state
        assert one(db, "SELECT 1") == 1


def test_an_error_shows_only_the_callers_query(db):
    db.put("A", np.arange(3))
    for run in (db.frame, db.execute):
        with pytest.raises(arrayd.Error) as raised:
            run("filter(A, -- é\n  valu > 1)")
        assert str(raised.value).splitlines()[1:3] == ["LINE 2:   valu > 1)", "          ^"]
        assert "HINT" in str(raised.value)
    for mistake in (lambda: db.frame("NONE"), lambda: db.xarray("NONE"), lambda: db.put("A", np.arange(3))):
        with pytest.raises(arrayd.Error) as raised:
            mistake()
        assert not re.search("LINE|COPY|DESCRIBE|scan|MODE", str(raised.value))


def test_a_notice_is_a_warning_at_the_callers_line(db, tmp_path):
    (tmp_path / "a.bed").write_text("chr1\t1\t5\n")
    db.load("DS", tmp_path / "a.bed")
    with pytest.warns(arrayd.Notice, match="chr9") as caught:
        assert db.frame("filter(DS_RD, chr = 'chr9')").empty
    assert caught[0].filename == __file__


@pytest.mark.parametrize("method", ["frame", "execute"])
def test_ctrl_c_cancels(db, method):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with the signal ignored.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        getattr(db, method)(ENDLESS)
    assert "999999999999" not in db.frame("list('queries')").to_string()


def test_an_interrupted_upload_stores_nothing(db):
    import dask.array

    def fail_late(block, block_id=None):
        if block_id[0] == 1:
            raise KeyboardInterrupt
        return block

    values = dask.array.zeros((2, 1 << 24), chunks=(1, -1), dtype="int8").map_blocks(fail_late, meta=np.zeros((0, 0), "int8"))
    with dask.config.set(scheduler="synchronous"), pytest.raises(KeyboardInterrupt):
        db.put("A", xr.DataArray(values))
    assert db.frame("list('arrays')").empty


def test_threads_take_turns(db):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: one(db, "SELECT $1", [n]), range(50))) == list(range(50))


def test_a_directory_has_one_owner(db, tmp_path):
    with pytest.raises(arrayd.Error, match="in use"):
        arrayd.open(tmp_path / "db")
    with pytest.raises(FileNotFoundError, match="PATH"):
        arrayd.open(tmp_path / "other", binary="no-such-program")


def test_a_private_server_ends_with_its_program(tmp_path):
    program = "import arrayd, os, sys; db = arrayd.open(sys.argv[1]); db.execute('create array A <v:bool>[i]'); os._exit(0)"
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)
    deadline = time.monotonic() + 60
    while subprocess.run(["arrayd", "shell", "--data", tmp_path, "-c", "scan(A)"], capture_output=True).returncode:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_server_with_accounts(port, tmp_path, monkeypatch):
    with pytest.raises(arrayd.Error, match="password"):
        arrayd.connect(port=port, user="ann", password="wrong")
    (tmp_path / "a.csv").write_text("v\n5\n")
    with arrayd.connect(f"postgresql://ann:a%20b%27c@127.0.0.1:{port}") as db:
        db.load("A", tmp_path / "a.csv")
        assert "b%27c" not in db.url("A")
    monkeypatch.setenv("PGPASSWORD", "a b'c")
    with xr.open_dataset(f"arrayd://ann@127.0.0.1:{port}/A", engine="arrayd") as opened:
        assert opened.v.values.tolist() == [5]


def test_load_of_regions_with_a_frame_of_metadata(db, tmp_path):
    (tmp_path / "a.bed").write_text("1\t10\t20\n2\t15\t30\n")
    (tmp_path / "b.bed").write_text("2\t5\t9\n")
    db.load("DS", sorted(tmp_path.glob("*.bed")), meta=pd.DataFrame({"file": ["a.bed", "b.bed"], "cell": ["x", "y"]}), chr_style="ucsc")
    assert db.frame("samples(DS_RD, cell = 'y')")[["chr", "left"]].values.tolist() == [["chr2", 5]]
    counts = db.xarray("aggregate(DS_RD, count(*) as n, sid, chr)").n
    assert counts.sel(chr="chr2").to_series().to_dict() == {1: 1, 2: 1}
    (tmp_path / "c.bed").write_text("chr1\t1\t2\nchr2\t1\t2\nchr3\t1\t2\nchr3\t4\t5\n")
    db.load("THREE", tmp_path / "c.bed")
    db.execute("store(aggregate(THREE_RD, count(*) as n, chr), COUNTS)")
    with xr.open_dataset(db.url("COUNTS"), engine="arrayd") as lazy:
        assert lazy.n.sel(chr=["chr1", "chr3"]).values.tolist() == [1, 2]
    with pytest.raises(MemoryError, match="frame"):
        db.execute("store(redimension(apply(build(<v:bool>[i=0:0], true), j, 0), <v:bool>[i=0:99999999; j=0:99999999]), VAST)")
        db.numpy("VAST")
    with pytest.raises(arrayd.Error, match="already"):
        db.load("DS", tmp_path / "a.bed")


def test_subscribe(db):
    db.execute("create stream S <k:string, v:int64>")
    db.execute("create continuous view V as grouped_aggregate(S, sum(v) as total, k)")
    with db.subscribe("V") as changes, db.subscribe("filter(S, v > $1)", [5]) as rows:
        db.execute("INSERT INTO S VALUES ('a', 2), ('a', 7)")
        assert next(changes)[["diff", "k", "total"]].values.tolist() == [[1, "a", 9]]
        assert next(rows).v.tolist() == [7]
    assert list(changes) == []
    with pytest.raises(arrayd.Error, match="NONE"):
        db.subscribe("NONE")
