import json
import time

import pytest
from click.testing import CliRunner
from jinja2 import FileSystemBytecodeCache

from refreshd.daemon.cli.main import refreshd
from refreshd.daemon.config.settings import Settings, WebSettings
from refreshd.daemon.store.database import writing
from refreshd.daemon.web.app import create_app
from tests.daemon.web.stores import Filler


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def fill(folder):
    """Holds the store's lock, as a running daemon does."""
    with writing(folder) as db:
        db.execute("PRAGMA synchronous = OFF")
        yield Filler(db, time.time())


class Cli:
    def __init__(self, folder, config):
        self.folder, self.config = folder, config
        config.touch()

    def text(self, *arguments):
        options = ["--config", str(self.config), "--store", str(self.folder)]
        result = CliRunner().invoke(refreshd, [*options, *arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def lines(self, *arguments):
        return [json.loads(line) for line in self.text(*arguments, "--json").splitlines()]

    def json(self, *arguments):
        (value,) = self.lines(*arguments)
        return value


@pytest.fixture
def cli(folder, tmp_path):
    return Cli(folder, tmp_path / "config.toml")


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    return FileSystemBytecodeCache(str(tmp_path_factory.mktemp("templates")))


@pytest.fixture
def client_with(folder, compiled_templates):
    """Calls the application without a socket, under these `web` settings."""

    def make(**web):
        app = create_app(Settings(store=str(folder), web=WebSettings(**{"timezone": "UTC"} | web)))
        app.jinja_env.bytecode_cache = compiled_templates
        return app.test_client()

    return make


@pytest.fixture
def client(client_with):
    return client_with()
