"""Follows the manual's pages as a reader would. A block of text shows what the block before it prints."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT


def follow(page, capsys):
    names, printed = {}, ""
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
    assert blocks
    for language, code in blocks:
        if language == "python":
            exec(code, names)
            printed = capsys.readouterr().out
        elif language == "sh":
            script = re.sub(r"^pip .*$", "", code, flags=re.MULTILINE)  # CI has installed the package
            printed = subprocess.run(["sh", "-e", "-c", script], check=True, stdout=subprocess.PIPE, text=True).stdout
        else:
            assert printed.split() == code.split()


@pytest.fixture(autouse=True)
def readers_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)


def test_the_python_page(capsys):
    Path("peaks").mkdir()
    Path("peaks/a.bed").write_text("chr1\t10\t20\n")
    follow("python.md", capsys)


def test_the_grids_tutorial(real_grids, capsys):
    shutil.copy(real_grids / "ostia_monthly.nc", ".")
    follow("grids.md", capsys)
