import threading

import numpy as np
import pandas as pd
import psycopg
import pytest
import xarray as xr

import arrayd


def names(db):
    return list(db.frame("list('arrays')")["name"])


def with_bounds(*days):
    time = np.array(days, dtype=float)
    return xr.Dataset(
        {"rain": (("time", "x"), np.ones((len(days), 3))), "edges": (("time", "side"), np.ones((len(days), 2)))}, {"time": time}
    )


@pytest.fixture
def other(db):
    with arrayd.connect(**db._connection.settings) as connected:
        yield connected


def test_a_block_commits_whole_or_not_at_all(db, other):
    with db.transaction():
        db.put("A", np.arange(3))
        with pytest.raises(psycopg.errors.UndefinedTable), db.transaction():
            db.execute("remove(A)")
            db.frame("A")
        db.put("RAIN", with_bounds(1, 2))
        xr.testing.assert_identical(db.xarray("RAIN"), with_bounds(1, 2))
        assert names(other) == []
    with pytest.raises(KeyboardInterrupt), db.transaction():
        db.execute("remove(A)")
        raise KeyboardInterrupt
    assert names(other) == names(db) == ["A", "RAIN", "RAIN__edges"]


def test_an_error_that_is_caught_within_is_not_a_commit(db):
    with pytest.raises(arrayd.Error, match="rolled back"), db.transaction():
        db.put("A", np.arange(3))
        with pytest.raises(arrayd.Error):
            db.frame("B")
    assert names(db) == []


def test_a_conflict(db, other):
    db.put("A", np.arange(3))
    with pytest.raises(arrayd.Conflict), db.transaction():
        db.put("B", db.numpy("A"))
        other.put("A", np.arange(4), replace=True)
    assert names(db) == ["A"]


def test_a_dataset_is_appended_whole_or_not_at_all(db):
    db.put("RAIN", with_bounds(1, 2))
    db.execute("create continuous view Odd as aggregate(apply(RAIN__edges, r, 1 / int64(edges)), sum(r))")
    with pytest.raises(psycopg.errors.DivisionByZero):
        db.put("RAIN", with_bounds(3) * 0, append=True)
    xr.testing.assert_identical(db.xarray("RAIN"), with_bounds(1, 2))


def test_an_append_is_tried_again_after_a_conflict(db, other, monkeypatch):
    db.put("RAIN", with_bounds(1))
    upload, rivals = db._connection.upload, [with_bounds(2)]

    def upload_after_a_rival(*args):
        while rivals:
            other.put("RAIN", rivals.pop(), append=True)
        upload(*args)

    monkeypatch.setattr(db._connection, "upload", upload_after_a_rival)
    db.put("RAIN", with_bounds(3), append=True)
    xr.testing.assert_identical(db.xarray("RAIN"), with_bounds(1, 2, 3))


def test_another_thread_is_no_part_of_the_transaction(db):
    thread = threading.Thread(target=db.put, args=("B", pd.DataFrame({"v": [1]})))
    with pytest.raises(KeyboardInterrupt), db.transaction():
        thread.start()
        thread.join(0.2)
        raise KeyboardInterrupt
    thread.join()
    assert names(db) == ["B"]


def test_what_has_a_connection_of_its_own_is_refused(db, tmp_path):
    with db.transaction():
        with pytest.raises(RuntimeError, match="transaction"):
            db.load("PEAKS", tmp_path)
        with pytest.raises(RuntimeError, match="transaction"):
            db.export_grid("A", tmp_path / "a.nc")
