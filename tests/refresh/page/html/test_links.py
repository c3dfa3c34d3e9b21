from html import escape

import pytest

from refreshd.refresh.page.findings import Forwarded
from tests.refresh.page.pages import first_visit


@pytest.mark.parametrize(
    ("content", "path"),
    [
        ("0; url=/l'eau", "/l'eau"),
        ("0; URL = '/a'b", "/a"),
        ('0;url="/l\'eau" and more', "/l'eau"),
        ("0, '/unclosed", "/unclosed"),
        ('0 /say"so', "/say%22so"),
    ],
)
def test_only_the_quote_that_opens_a_refresh_url_ends_it(content, path):
    page = f'<meta http-equiv="refresh" content="{escape(content)}">'
    assert first_visit(page) == Forwarded(f"http://news.example{path}")
