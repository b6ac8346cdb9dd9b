"""The tests run the arrayd that is on PATH."""

import os
import re
import subprocess
from pathlib import Path

import pytest

import arrayd

ROOT = Path(__file__).parents[2]


@pytest.fixture
def db(tmp_path):
    with arrayd.open(tmp_path / "db") as opened:
        yield opened


@pytest.fixture(scope="session")
def real_grids():
    folder = ROOT.parent / "shared" / "data" / "real" / "grids"
    if not folder.is_dir():
        missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        missing(f"this test needs reference material that is not in the repository: {folder}")
    return folder


@pytest.fixture
def port(tmp_path):
    """That of a server with one account: ann, whose password is "a b'c"."""
    data = str(tmp_path / "served")
    subprocess.run(["arrayd", "user", "add", "--data", data, "ann"], input="a b'c\n", text=True, check=True)
    with subprocess.Popen(["arrayd", "serve", "--data", data, "--listen", "127.0.0.1:0"], stderr=subprocess.PIPE, text=True) as server:
        yield next(found[1] for line in server.stderr if (found := re.search(r"listening.*127\.0\.0\.1:(\d+)", line)))
        server.terminate()
