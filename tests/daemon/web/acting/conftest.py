import pytest
from selectolax.lexbor import LexborHTMLParser

from refreshd.daemon.config.settings import FetchSettings, Settings
from refreshd.daemon.service import edit_alone
from refreshd.daemon.store.database import writing
from refreshd.daemon.web.app import create_app
from refreshd.daemon.web.tokens import sign_in_link, write_token
from tests.daemon.sinks.watches.conftest import mailbox, quick
from tests.daemon.web.acting.desk import Desk

__all__ = ["mailbox", "quick"]


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


class Served:
    """As `refreshd serve`, with no crawler running, and without a socket."""

    def __init__(self, settings, templates):
        with writing(settings.store):
            pass
        self.settings, self.app = settings, create_app(settings, edit_alone)
        self.app.jinja_env.bytecode_cache = templates
        self.client = self.app.test_client()
        self.bearer = {"Authorization": f"Bearer {write_token(settings)}"}

    def api(self, method, path, status=200, **body):
        reply = self.client.open(f"/api/{path}", method=method, json=body, headers=self.bearer)
        assert reply.status_code == status, reply.text
        return reply.json

    def link(self):
        return sign_in_link(self.settings, "/")

    def sign_in(self):
        """Returns the key that its forms carry."""
        page = LexborHTMLParser(self.client.get(self.link(), follow_redirects=True).text)
        return page.css_first("[name=form_key]").attributes["value"]


@pytest.fixture
def serve(folder, compiled_templates):
    def start(store=folder, allow=("127.0.0.1/32",), **more):
        settings = Settings(store=str(store), fetch=FetchSettings(allow_networks=allow), **more)
        return Served(settings, compiled_templates)

    return start
