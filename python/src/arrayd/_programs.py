"""Runs the arrayd binary: as a private server, and to load files."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence

import psycopg

from arrayd._notice import notify
from arrayd._wire import Connection

AnyPath = str | os.PathLike[str]


def _found(binary: AnyPath) -> str:
    found = shutil.which(binary)
    if found is None:
        raise FileNotFoundError(f"cannot find the program {binary}: put it on PATH, or give its path as binary=")
    return os.fspath(found)


class PrivateServer:
    """A server that only this user can reach. It ends when its standard input is closed, and so with this process at the latest."""

    def __init__(self, binary: AnyPath, data: AnyPath, memory: str | None) -> None:
        command = [_found(binary), "private", f"--data={os.fspath(data)}", f"--memory={memory or ''}"]
        with tempfile.TemporaryFile() as complaints:
            # In a session of its own, it does not get the Ctrl-C that is meant for one query.
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=complaints, start_new_session=True
            )
            assert self._process.stdout
            self.host = os.fsdecode(self._process.stdout.readline().rstrip(b"\n"))
            if not self.host:
                self.stop()
                complaints.seek(0)
                raise psycopg.OperationalError(complaints.read().decode(errors="replace").strip())

    def stop(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        self._process.terminate()  # a forked child may still hold the pipe open
        self._process.wait()
        assert self._process.stdout
        self._process.stdout.close()


def load(binary: AnyPath, connection: Connection, name: str, paths: Sequence[AnyPath], flags: Mapping[str, object]) -> None:
    command = [_found(binary), "load", "--dbname=" + connection.url("postgresql", "arrayd")]
    for flag, value in flags.items():
        if value is not None and value is not False:
            text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
            command.append("--" + flag.replace("_", "-") + ("" if value is True else "=" + text))
    password = {"PGPASSWORD": connection.settings["password"]} if "password" in connection.settings else {}
    run = subprocess.run(
        [*command, "--", name, *paths], env=os.environ | password, stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
    )
    if run.returncode != 0:
        raise psycopg.DataError(run.stderr.strip())
    for line in run.stderr.splitlines():
        severity, _, text = line.partition(":  ")
        if severity in ("WARNING", "NOTICE"):
            notify(text)
