"""Real PostgreSQL and OpenSearch servers of a test's own, on loopback."""

import contextlib
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from datetime import datetime
from pathlib import Path

import psutil
import psycopg
import requests
from psycopg.rows import dict_row

from refreshd.daemon.reading.times import rfc3339

PASSWORD = "pa55-w0rd"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def postgres_programs():
    """Their folder: $REFRESHD_TEST_POSTGRES, or Debian's."""
    named = os.environ.get("REFRESHD_TEST_POSTGRES")
    return (
        Path(named, "bin")
        if named
        else max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    )


class Service:
    """Neither server runs as root."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="refreshd-target-"))
        self.port, self.process, self.names = free_port(), None, itertools.count()
        self.user = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        if self.user:
            shutil.chown(self.folder, "nobody")

    def __enter__(self):
        try:
            self.create()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def start(self):
        log = self.folder / "log"
        with open(log, "ab") as out:
            self.process = subprocess.Popen(
                **self.command(), cwd=self.folder, stdout=out, stderr=out, **self.user
            )
        while not self.answers():
            assert self.process.poll() is None, log.read_text()[-3000:]
            time.sleep(0.05)

    def processes(self):
        main = psutil.Process(self.process.pid)
        return [main, *main.children(recursive=True)]

    def kill(self):
        """SIGKILL, for every one of its processes."""
        if self.process and self.process.poll() is None:
            psutil.Process(self.process.pid).suspend()
            processes = self.processes()
            for each in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    each.kill()
            self.process.wait()
            while any(map(_lives, processes)):
                time.sleep(0.01)


def _lives(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Postgres(Service):
    def __init__(self, *settings):
        super().__init__()
        self.settings = settings

    def create(self):
        (self.folder / "password").write_text(PASSWORD)
        options = ["-U", "refreshd", "-A", "password", "--pwfile=password", "-N", "-E", "UTF8"]
        command = [postgres_programs() / "initdb", "-D", "data", "--no-locale", *options]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self.user)

    def command(self):
        # Shared memory in files of its own folder, which a kill cannot leave behind.
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories="]
        settings += [f"port={self.port}", "dynamic_shared_memory_type=mmap", *self.settings]
        return {"args": [postgres_programs() / "postgres", "-Ddata", *(f"-c{s}" for s in settings)]}

    def __exit__(self, *_):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()
        super().__exit__()

    def answers(self):
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True
        return False

    def url(self):
        return f"postgresql://refreshd:{PASSWORD}@127.0.0.1:{self.port}/postgres"

    def target(self):
        """An empty schema, which is much cheaper than a database."""
        schema = f"test{next(self.names)}"
        target = Schema(f"{self.url()}?options=-csearch_path%3D{schema}")
        target.sql(f"CREATE SCHEMA {schema}")
        return target


class Schema:
    kinds = ("pages", "chunks", "changes")

    def __init__(self, url):
        self.url = url

    def sql(self, statement, *values):
        with psycopg.connect(self.url, autocommit=True, row_factory=dict_row) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def rows(self, kind):
        try:
            rows = self.sql(f"SELECT * FROM refreshd_{kind}")
        except psycopg.errors.UndefinedTable:
            return []
        return [{name: _as_exported(value) for name, value in row.items()} for row in rows]

    def drop(self, kind):
        self.sql(f"DROP TABLE refreshd_{kind}")

    def embed(self):
        self.sql("ALTER TABLE refreshd_chunks ADD COLUMN embedding real[]")
        self.sql("UPDATE refreshd_chunks SET embedding = '{0.5}'")


def _as_exported(value):
    return rfc3339(value.timestamp() + 1e-5) if isinstance(value, datetime) else value


class OpenSearch(Service):
    """From the conda environment in $REFRESHD_TEST_OPENSEARCH."""

    def create(self):
        self.prefix = Path(os.environ["REFRESHD_TEST_OPENSEARCH"])
        self.home = self.prefix / "libexec/opensearch"
        (self.home / "plugins").mkdir(exist_ok=True)
        config = shutil.copytree(self.home / "config", self.folder / "config")
        (config / "jvm.options").write_text(
            "-Xms512m\n-Xmx512m\n-XX:+UseSerialGC\n-XX:TieredStopAtLevel=1\n"
            f"-javaagent:{self.home}/agent/opensearch-agent.jar\n"
            "--add-opens=java.base/java.nio=ALL-UNNAMED\n"
        )
        (config / "opensearch.yml").write_text(
            f"network.host: 127.0.0.1\nhttp.port: {self.port}\ntransport.port: {free_port()}\n"
            f"path.data: {self.folder}/data\npath.logs: {self.folder}/logs\n"
            "discovery.type: single-node\n"
            "cluster.routing.allocation.disk.threshold_enabled: false\n"
        )
        for path in (config, *config.rglob("*")) if self.user else ():
            shutil.chown(path, "nobody")

    def command(self):
        environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(self.prefix / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(self.folder / "config"),
            "OPENSEARCH_TMPDIR": str(self.folder),
        }
        return {"args": [self.home / "bin/opensearch"], "env": environment}

    def answers(self):
        health = f"http://127.0.0.1:{self.port}/_cluster/health?wait_for_status=yellow"
        with contextlib.suppress(requests.ConnectionError):
            return requests.get(health).ok
        return False

    def target(self):
        return Indexes(self.port, f"test{next(self.names)}")


class Indexes:
    kinds = ("pages", "chunks")

    def __init__(self, port, name):
        self.url = f"opensearch+http://refreshd:{PASSWORD}@127.0.0.1:{port}/{name}"
        base = f"http://127.0.0.1:{port}/{name}"
        self.address = {"pages": base, "chunks": f"{base}-chunks"}

    def ask(self, method, kind, path="", **body):
        answer = requests.request(method, self.address[kind] + path, json=body or None)
        assert answer.ok or answer.status_code == 404, answer.text
        return answer.json()

    def rows(self, kind):
        self.ask("POST", kind, "/_refresh")
        found = self.ask("POST", kind, "/_search", size=10_000)
        return [hit["_source"] for hit in found["hits"]["hits"]] if "hits" in found else []

    def drop(self, kind):
        self.ask("DELETE", kind)

    def embed(self):
        script = {"source": "ctx._source.embedding = [0.5]"}
        self.ask("POST", "chunks", "/_refresh")
        self.ask("POST", "chunks", "/_update_by_query", script=script)
