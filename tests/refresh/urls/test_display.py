import pytest

from refreshd.refresh.urls.display import display_url
from refreshd.refresh.urls.parsing import resolve


@pytest.mark.parametrize(
    "typed",
    [
        "http://موقع.مصر:8080/أخبار/اليوم?قسم=رياضة",
        "https://news.السعودية/a%20b%2Fc",
        "https://a.example/می\N{ZERO WIDTH NON-JOINER}شود",
        "https://a.example/xn--wgbh1c",
    ],
)
def test_a_url_is_shown_as_it_was_typed(typed):
    assert display_url(resolve(typed)) == typed


@pytest.mark.parametrize(
    "url",
    [
        resolve("https://\N{CYRILLIC SMALL LETTER A}pple.example/"),
        "http://xn--abc-.example/",
        "http://xn--9.example/",
        "http://a.example/%E3%D5?q=%E2%80%AE%C2%A0",
    ],
)
def test_what_could_mislead_stays_escaped(url):
    assert display_url(url) == url
