from datetime import UTC, datetime

import pytest

from refreshd.refresh.page.content.site_model import SiteModel
from refreshd.refresh.page.examine import reexamine
from refreshd.refresh.page.findings import Content, Rules
from tests.refresh.page.pages import Watched, article, capture, front_page

DATED = '<meta property="article:published_time" content="2024-03-{0}T09:00:00Z">'
SAVED = DATED.replace("published", "modified")


def visits(parts, page=article):
    return (page(**{name: html.format(n) for name, html in parts.items()}) for n in (10, 11))


@pytest.mark.parametrize(
    "parts",
    [
        {"head": DATED},
        {"byline": "<div>نشر في {0} مارس 2024</div>"},
        {"head": '<meta name="author" content="كاتب{0}">'},
        {"byline": '<figure><img src="/quay-{0}.jpg"></figure>'},
        {"inside": '<p>انظر نص <a href="/rules-{0}.pdf">اللائحة</a> كاملا.</p>'},
    ],
    ids=["declared date", "shown date", "author", "image", "attachment"],
)
def test_a_corrected_field_is_a_change(parts):
    old, new = visits(parts)
    page = Watched(old)
    assert page.changes_to(new)
    assert not page.changes_to(new)


@pytest.mark.parametrize(
    "parts",
    [
        {"byline": "<div>منذ {0} دقيقة</div>"},
        {"head": SAVED},
        {"head": DATED + SAVED},
        {"head": DATED, "top": "<header>اليوم {0} مارس 2024</header>"},
        {"head": '<meta property="og:image" content="/share-{0}.jpg">'},
        {"byline": '<div class="slider"><img src="/view-{0}.jpg"></div>'},
        {"byline": '<a href="http://shop.example/"><img src="/offer-{0}.jpg"></a>'},
        {"byline": '<img src="http://cdn{0}.example/quay-{0}0x300.jpg?v={0}">'},
        {"inside": '<p>انظر نص <a href="/rules.pdf?_={0}">اللائحة</a> كاملا.</p>'},
    ],
    ids=["ago", "edited", "saved", "today", "shared", "slide", "advert", "variant", "cache"],
)
def test_what_moves_by_itself_is_no_change(parts):
    old, new = visits(parts)
    assert not Watched(old).changes_to(new)


@pytest.mark.parametrize(("day", "is_change"), [(11, False), (20, True)])
def test_a_date_that_moves_to_the_day_of_the_visit_is_no_change(day, is_change):
    old, new = visits({"head": DATED})
    fresh = capture(new, fetched_at=datetime(2024, 3, day, 12, tzinfo=UTC).timestamp())
    _, found = reexamine(capture(old), fresh, Rules(), SiteModel(), None)
    assert isinstance(found, Content) == is_change


def test_a_field_that_comes_or_goes_is_no_change():
    credited = article(head=DATED.format(10) + '<meta name="author" content="هدى الرملي">')
    assert not Watched(article()).changes_to(credited)
    assert not Watched(credited).changes_to(article())


def test_a_listing_is_not_changed_by_the_date_or_image_that_it_declares():
    head = '<meta name="date" content="2024-03-{0}"><meta property="og:image" content="/{0}.jpg">'
    old, new = visits({"head": head}, lambda **parts: front_page(range(8), **parts))
    assert not Watched(old).changes_to(new)
