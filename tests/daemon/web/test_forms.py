import re
from urllib.parse import quote

import pytest

from tests.daemon.web.reading import get, words


@pytest.mark.parametrize(
    ("path", "field", "typed", "status"),
    [
        ("/search?q=كتاب&since=2024-05-01", "until", "2024-01-01", 400),
        ("/changes?since=2024-05-01", "until", "2024-01-01", 400),
        ("/search?q=كتاب", "since", "أمس الأول", 400),
        ("/changes?", "since", "2024-02-30", 400),
        ("/search?q=كتاب", "host", "ليس موقعا", 400),
        ("/changes?", "host", "b.example", 400),
        ("/pages?", "host", "a.example/x y", 400),
        ("/search?", "q", "؟", 400),
        ("/search?q=كتاب", "author", "!", 400),
        ("/changes?", "edit", "other", 400),
        ("/page?", "url", "ليس رابطا", 400),
        ("/page?", "url", "http://a.example/مفقود", 404),
    ],
)
def test_a_wrong_field_keeps_its_text_and_has_its_message_in_arabic(
    fill, client, path, field, typed, status
):
    fill.page("http://a.example/", ["كتاب"])
    tree = get(client, f"{path}&{field}={quote(typed)}&lang=ar", status)
    (wrong,) = tree.css("[aria-invalid]")
    assert wrong.attributes["name"] == field
    kept = wrong.css_first("[selected]").text() if field in ("host", "edit") else None
    assert (kept or wrong.attributes["value"]) == typed
    (message,) = words(tree, f"form #{wrong.attributes['aria-describedby']}")
    assert message
    assert not re.search("[A-Za-z]", message)
    assert not tree.css("details:not([open]) .problem")


def test_a_date_that_a_browser_would_blank_stays_in_a_text_field(fill, client):
    tree = get(client, "/search?q=كتاب&since=2024&until=2024-05-01")
    kinds = [tree.css_first(f"[name={name}]").attributes["type"] for name in ("since", "until")]
    assert kinds == ["text", "date"]


@pytest.mark.parametrize("path", ["/search", "/changes", "/pages"])
def test_sites_are_picked_from_a_list(fill, client, path):
    fill.page("http://a.example/", ["كتاب"])
    fill.page("http://موقع.مصر/", ["كتاب"])
    tree = get(client, f"{path}?host=a.example")
    assert words(tree, "[name=host] option") == ["All", "a.example", "موقع.مصر"]
    assert words(tree, "[name=host] [selected]") == ["a.example"]


def test_refused_links_are_listed_though_their_site_is_not_tracked(fill, client):
    fill.refuse("http://b.example/", "b.example", "depth", "too deep")
    assert words(get(client, "/pages?host=b.example"), "tbody .title") == ["http://b.example/"]
