import itertools

from refreshd.refresh.urls.novelty import Family, after_page, gist
from tests.crawling import prose


def pages_until_suppressed(pages, most=600):
    family = Family()
    for count, (url, text) in enumerate(itertools.islice(pages, most), 1):
        family, _ = after_page(family, url, gist(text))
        if family.suppressed:
            return count
    return None


def test_an_empty_calendar_is_soon_suppressed():
    days = ((2000 + n // 28, 1 + n % 28) for n in itertools.count())
    pages = ((f"/cal/{year}-03-{day}", [f"{day} مارس {year}", prose(0)]) for year, day in days)
    assert pages_until_suppressed(pages) == 26


def test_pages_that_differ_only_in_figures_get_a_long_run():
    pages = ((f"/item?id=n{n}", [f"{prose(0)} {n}"]) for n in itertools.count())
    assert pages_until_suppressed(pages) == 501


def test_an_archive_with_some_empty_days_is_never_suppressed():
    pages = ((f"/2024/03/{n}", [prose(0 if n % 5 else n)]) for n in itertools.count())
    assert pages_until_suppressed(pages) is None


def test_new_text_lifts_the_ban():
    family, repeats = after_page(Family(500, gist([prose(0)])), "/1", gist([prose(1)]))
    assert not family.suppressed and not repeats
