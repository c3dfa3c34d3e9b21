"""An edit of the template is reported once, and hides nothing else."""

import random

import pytest

from .paper import AUTHORS, PROMOTION, at_full_size, paragraphs


def new_byline(n):
    return f"كتبه: {AUTHORS[n % 5]} | نشر في 2024/03/{n % 28 + 1:02}"


def meta(name, value):
    return f'<meta property="{name}" content="{value}">'


def said(change):
    return " ".join(passage.text for passage in change.added + change.removed)


@pytest.mark.parametrize("articles", [3, at_full_size(300)])
def test_a_line_in_every_article_is_reported_once_with_its_words_and_count(paper, articles):
    site = paper(articles).crawl()
    site.byline, site.ending = new_byline, lambda n: paragraphs([PROMOTION])
    changes = site.recrawl()
    assert [change.site_wide_pages for change in changes] == [None, None, articles]
    assert PROMOTION in said(changes[-1]) and site.having(PROMOTION) == 3
    assert site.recrawl() == []
    if articles > 3:
        assert site.report().state == "restyled"
        assert PROMOTION in [event.added for event in site.report().held_back]


EDITS = {
    "byline": ("byline", None, new_byline),
    "Hijri dates": (
        "byline",
        lambda n: f"بقلم {AUTHORS[n % 5]} - {n + 11} مارس 2024",
        lambda n: f"بقلم {AUTHORS[n % 5]} - {n + 1} رمضان 1445 هـ",
    ),
    "one author for all": ("byline", None, lambda n: f"بقلم فريق الواحة - {n + 1} مارس 2024"),
    "a line in no known words": (
        "ending",
        None,
        lambda n: "<p>الواحة بيتك أينما كنت في العالم.</p>",
    ),
    "default image": (
        "head",
        lambda n: meta("og:image", "/media/oasis.jpg"),
        lambda n: meta("og:image", "/media/palms.jpg"),
    ),
    "image host": (
        "head",
        lambda n: meta("og:image", f"http://127.0.0.8/photo-{n}.jpg"),
        lambda n: meta("og:image", f"http://127.0.0.9/f{n * 7919}e.jpg"),
    ),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_of_the_template_makes_three_events_at_most_and_its_undoing_none(paper, name):
    part, before, after = EDITS[name]
    site = paper(7)
    before = before or getattr(site, part)
    setattr(site, part, before)
    site.crawl()
    setattr(site, part, after)
    assert len(site.recrawl()) <= 3
    setattr(site, part, before)
    # The three pages that took the one author are each given another, which is no recurring edit.
    assert len(site.recrawl()) == (3 if name == "one author for all" else 0)
    assert site.report().state == "ok"


@pytest.mark.parametrize("articles", [2, at_full_size(300)])
def test_two_templates_in_an_ab_test_are_soon_no_change(paper, articles):
    site, chance, chosen = paper(articles), random.Random(1), {}
    old_byline = site.byline
    site.byline = lambda n: (new_byline if chosen[n] else old_byline)(n)
    site.ending = lambda n: "<p>الواحة بيتك أينما كنت في العالم.</p>" * chosen[n]
    chosen |= {n: n % 2 for n in site.numbers}
    site.crawl()
    changes = []
    for _ in range(3 if articles > 2 else 6):
        chosen |= {n: chance.randrange(2) for n in site.numbers}
        changes += site.recrawl()
    assert 0 < len(changes) <= 5


SCRUBS = {
    "figure": ("وبلغ عدد المصابين 50 شخصا في الحادث.", "وبلغ عدد المصابين 5 شخصا في الحادث."),
    "name": ("حضر الاجتماع خالد العمري وعدد من الأعيان.", "حضر الاجتماع عدد من الأعيان."),
    "negation": ("الوزارة تتحمل مسؤولية الحادث.", "الوزارة لا تتحمل مسؤولية الحادث."),
    "a sentence with a name": ("أشرف على المشروع خالد العمري بنفسه.", ""),
}


@pytest.mark.parametrize("name", SCRUBS)
def test_what_is_scrubbed_from_every_article_is_news_on_each(paper, name):
    site, (before, after) = paper(6), SCRUBS[name]
    text = site.text
    site.text = lambda n: [*text(n)[:2], before, *text(n)[2:]]
    site.crawl()
    site.text = lambda n: [*text(n)[:2], after, *text(n)[2:]]
    assert len(site.recrawl()) == 6


def test_a_pages_other_edits_get_through_with_the_templates_and_after_it(paper):
    site = paper(8).crawl()
    text, edited = site.text, {6}
    site.text = lambda n: [f"لا {text(n)[0]}", *text(n)[1:]] if n in edited else text(n)
    site.ending = lambda n: paragraphs([PROMOTION])
    changes = site.recrawl()
    assert [c.url for c in changes if "negation" in c.edits] == [site.url(6)]
    assert changes[-1].site_wide_pages == 8
    edited.add(7)
    assert [change.url for change in site.recrawl()] == [site.url(7)]


def test_a_held_byline_does_not_cover_a_new_author(paper):
    site = paper(8).crawl()
    site.byline = new_byline
    site.recrawl()
    site.byline = lambda n: (
        new_byline(n).replace(AUTHORS[2], "منى الشامي") if n == 7 else new_byline(n)
    )
    assert [change.url for change in site.recrawl()] == [site.url(7)]


def test_a_line_that_few_pages_gain_is_news_on_each(paper):
    site = paper(30).crawl()
    closed = set(range(5))
    site.ending = lambda n: "<p>انتهت مهلة التقديم على هذه المناقصة.</p>" * (n in closed)
    changes = site.recrawl()
    assert [change.site_wide_pages for change in changes] == [None] * 5
    closed.add(20)
    assert len(site.recrawl()) == 1


def test_the_daemon_reports_an_edit_that_an_earlier_run_left_uncounted(paper):
    site = paper(10).crawl()
    crawler, site.ending = site.crawler, lambda n: paragraphs([PROMOTION])
    crawler.settings |= {"refresh.min_interval": 600, "refresh.max_interval": 86400}
    site.fall_due()
    with crawler.daemon() as daemon:
        daemon.until(lambda: any(event.pages == 10 for event in site.report().held_back))
    assert len(site.news()) == 2
    with crawler.daemon() as daemon:
        daemon.until(lambda: site.having(PROMOTION) == 3)
    assert [change.site_wide_pages for change in site.news()] == [10]


@pytest.mark.parametrize("how", ["accept", "setting"])
def test_a_held_edit_can_be_overruled(paper, how):
    site = paper(8).crawl()
    site.ending = lambda n: paragraphs([PROMOTION])
    site.recrawl()
    if how == "accept":
        assert site.accept()["changed"] == 5
    else:
        entry = f'[[sites]]\nhost = "{site.server.site}"\nhold_back = ["walls", "losses"]'
        site.crawler.config.write_text(entry)
    assert len(site.recrawl()) == 5 and site.having(PROMOTION) == 8
    assert site.report().held_back == []
