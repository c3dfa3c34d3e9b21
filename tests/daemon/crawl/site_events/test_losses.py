"""Many pages missing at once are the site's trouble; a few, among others that answer, are gone."""

import pytest

from tests.server import Reply, redirect

LOSSES = {"404": Reply(status=404), "home": redirect("/"), "home for good": redirect("/", 301)}


@pytest.mark.parametrize(
    ("articles", "sections", "loss"), [(2, 0, "home for good"), (33, 0, "home"), (33, 40, "404")]
)
def test_articles_that_go_missing_while_the_hubs_work_are_kept(paper, articles, sections, loss):
    site = paper(articles, sections=sections).crawl()
    site.instead = lambda n: LOSSES[loss]
    assert site.recrawl(times=3) == [] and site.is_intact()
    site.crawler.recrawl(site.server.url())
    assert site.report().state == "missing"
    site.instead = lambda n: None
    assert site.recrawl() == [] and site.report().state == "ok"


def test_the_daemon_calls_none_gone_though_it_meets_them_one_by_one(paper):
    site = paper(33).crawl()
    site.instead = lambda n: LOSSES["404"]
    site.crawler.settings |= {"refresh.min_interval": 0.01, "refresh.max_interval": 3600}
    site.crawler.recrawl(site.url(7))
    with site.crawler.daemon() as daemon:
        daemon.until(lambda: site.crawler.page(site.url(7)).sightings >= 4 or site.news())
    assert site.is_intact() and site.report().state == "missing"


def test_a_few_deletions_among_articles_that_answer_are_gone_at_the_second_visit(paper):
    site = paper(20).crawl()
    site.instead = lambda n: n in (0, 1, 2, 9, 18, 19) and LOSSES["404"]
    assert site.recrawl() == []
    assert [change.kind for change in site.recrawl()] == ["gone"] * 6
    assert site.report().state == "ok"


def test_a_loss_that_lasts_half_of_the_longest_interval_is_gone(paper):
    site = paper(6).crawl()
    site.instead = lambda n: LOSSES["404"]
    site.recrawl()
    with site.crawler.daemon(**{"refresh.max_interval": 0.5}) as daemon:
        daemon.until(lambda: len(site.crawler.texts()) == 1)
    assert [change.kind for change in site.news()] == ["gone"] * 6


def test_accept_confirms_the_losses_and_a_page_that_returns_is_added(paper):
    site = paper(6).crawl()
    site.instead = lambda n: LOSSES["404"]
    site.recrawl()
    assert site.accept()["gone"] == 6 == len(site.news())
    assert site.report().state == "ok"
    site.instead = lambda n: n > 0 and LOSSES["404"]
    assert [change.kind for change in site.recrawl()] == ["added"]
