"""A real PostgreSQL cluster, on loopback and in a temporary folder."""

import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

_SCRIPT = Path(__file__).parents[2] / ".ci" / "install-postgres"
_NOT_INSTALLED = 3


class NotInstalled(Exception):
    pass


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def run_sql(address, *statements):
    """Returns the last statement's rows."""
    import psycopg

    with psycopg.connect(address, autocommit=True) as connection:
        for statement in statements:
            cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


class Cluster:
    def __init__(self):
        # Not under pytest's own folder, which an unprivileged user cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix="soulkeep-cluster-"))
        self._port = free_port()
        try:
            self.start()
        except NotInstalled:
            self.folder.rmdir()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        self.address = self._script("start", self._port)

    def crash(self):
        """With no checkpoint, so the next start must recover from the write-ahead log."""
        self._script("stop", "immediate")

    def run(self, *statements):
        return run_sql(self.address, *statements)

    @contextmanager
    def database(self, options=""):
        name = f"test_{uuid.uuid4().hex}"
        self.run(f"CREATE DATABASE {name} STRATEGY file_copy {options}")
        yield f"{self.address.rpartition('/')[0]}/{name}"
        self.run(f"DROP DATABASE {name} WITH (FORCE)")

    def _script(self, command, argument):
        arguments = [_SCRIPT, command, self.folder, str(argument)]
        done = subprocess.run(arguments, capture_output=True, text=True, check=False)
        if done.returncode == _NOT_INSTALLED:
            raise NotInstalled(done.stderr.strip())
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()
