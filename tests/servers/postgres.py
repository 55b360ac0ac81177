"""PostgreSQL with a throw-away cluster, and PgBouncer before it."""

import os
import pwd
import shutil
import signal
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.servers.process import HOST, Server, require


class _UnprivilegedServer(Server):
    """It refuses to run as root, and no other user may enter pytest's own folders."""

    def __init__(self):
        self._user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        super().__init__(Path(tempfile.mkdtemp(prefix="rag-monitor-postgres-", dir=_memory_disk())))
        if self._user:
            os.chown(self.directory, self._user.pw_uid, self._user.pw_gid)

    def process_options(self):
        if self._user is None:
            return {}
        return {"user": self._user.pw_uid, "group": self._user.pw_gid, "extra_groups": []}

    def url(self, database="postgres"):
        return f"postgresql://postgres@{self.address}/{database}"

    def is_ready(self):
        try:
            psycopg.connect(self.url(), connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.directory)


class Postgres(_UnprivilegedServer):
    """`settings` are server parameters, as in {"max_connections": 20}."""

    # On SIGTERM it would wait for every client to leave.
    stop_signal = signal.SIGINT

    def __init__(self, settings=None):
        # Debian keeps the server's programs off the PATH.
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        path = os.pathsep.join([os.environ["PATH"], *map(str, debian)])
        self._programs = Path(require("initdb", package="postgresql", path=path)).resolve().parent
        self._settings = {
            "listen_addresses": HOST,
            "unix_socket_directories": "",
            "shared_buffers": "32MB",
            "fsync": "off",
            "max_wal_size": "128MB",
            **(settings or {}),
        }
        super().__init__()
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        self.prepare([self._programs / "initdb", *options, "--no-sync", "data"])

    def create_database(self, copy_of="template1"):
        """Return the URL of a new database: an empty one, or a copy of the one at a URL."""
        name = f"test_{uuid.uuid4().hex[:12]}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {copy_of.rpartition('/')[2]}")
        return self.url(name)

    def drop_database(self, url):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"DROP DATABASE IF EXISTS {url.rpartition('/')[2]} WITH (FORCE)")

    def command(self):
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        return [self._programs / "postgres", "-D", "data", "-p", str(self.port), *settings]


class PgBouncer(_UnprivilegedServer):
    """In transaction mode, with few sessions that it hands out in turn."""

    stop_signal = signal.SIGKILL

    def __init__(self, postgres):
        path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
        self._program = require("pgbouncer", package="pgbouncer", path=path)
        super().__init__()
        settings = {
            "listen_addr": HOST,
            "listen_port": self.port,
            "unix_socket_dir": "",
            "auth_type": "any",
            "pool_mode": "transaction",
            "default_pool_size": 3,
            "server_round_robin": 1,
        }
        lines = ["[databases]", f"* = host={HOST} port={postgres.port} user=postgres"]
        lines += ["[pgbouncer]", *(f"{name} = {value}" for name, value in settings.items())]
        (self.directory / "pgbouncer.ini").write_text("\n".join(lines) + "\n")

    def command(self):
        return [self._program, "pgbouncer.ini"]


def _memory_disk():
    """A database is hundreds of files, slow to create and delete on a disk. None if no room."""
    memory = Path("/dev/shm")
    return memory if memory.is_dir() and shutil.disk_usage(memory).free > 2**30 else None
