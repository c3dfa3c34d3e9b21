"""Small sites whose junk has names that no real engine uses."""

from urllib.parse import quote

import pytest

from refreshd.daemon.reports.patterns import page_pattern, worthless_patterns
from refreshd.daemon.store.database import reading, writing
from tests.crawling import page, prose
from tests.daemon.crawl.test_discovery import feed, sitemap
from tests.server import Reply, Server, plain

NOINDEX = '<meta name="robots" content="noindex">'
STORIES = [f"/story/{number}" for number in range(100, 112)]


def with_menu(html, *anchors):
    return html.replace("</body>", f"<nav>{' '.join(anchors)}</nav></body>")


def link(target, label="رابط", rel=""):
    return f'<a href="{target}" rel="{rel}">{label}</a>'


def canonical(target):
    return f'<link rel="canonical" href="{target}">'


def declared(target):
    return f'<link rel="alternate" type="application/rss+xml" href="{target}">'


def requested(server, part):
    return [target for target in server.targets() if part in target]


def publish(server, tool, head=lambda story: ""):
    """A front page and its stories, each with a link of its own to `tool`."""
    server["/"] = page("الرئيسية", links=STORIES)
    for story in STORIES:
        number = story.rpartition("/")[2]
        server[story] = with_menu(page(story, head=head(story)), link(tool.format(number)))


@pytest.fixture
def forms(crawler, server):
    publish(server, "/tool?what={}")
    server["/tool"] = page("أرسل إلى صديق", head=NOINDEX)
    crawler.crawl(server.url())
    return server


def test_a_tool_is_probed_twice_after_the_articles_and_never_revisited(crawler, forms):
    assert len(crawler.texts()) == 1 + len(STORIES)
    assert forms.targets()[-2:] == requested(forms, "/tool")
    crawler.recrawl()
    crawler.crawl()
    assert len(requested(forms, "/tool")) == 2


def test_what_was_learned_is_reported(crawler, forms):
    with reading(crawler.store) as db:
        (report,) = worthless_patterns(db, crawler.load())
        assert page_pattern(db, crawler.load(), crawler.page(report.example)) == report
    assert (report.pattern, report.skipped) == (f"{forms.site}/tool?what=*", 10)
    assert report.summary == "2 gave noindex"
    assert report.pattern in crawler.page(report.example).reason


@pytest.mark.parametrize("entry", ["/tool", "{site}/tool?what=*"])
def test_a_setting_overrules_it(crawler, forms, entry):
    entry = entry.format(site=forms.site)
    crawler.config.write_text(f'[[sites]]\nhost = "127.0.0.1"\nalways_fetch = ["{entry}"]')
    crawler.crawl()
    assert len(requested(forms, "/tool")) == len(STORIES)


def test_a_seed_is_fetched_whatever_its_pattern(crawler, forms):
    forms["/tool"] = page("أداة")
    assert crawler.crawl(forms.url("/tool?what=111")) == {"new": 1}


def test_a_later_trial_that_finds_text_brings_the_rest_back(crawler, forms):
    forms["/tool"] = lambda hit: page(hit.target)
    crawler.settings |= {"refresh.min_interval": 0.001, "refresh.max_interval": 0.002}
    assert crawler.crawl() == {"new": 10}


def test_nofollow_links_to_real_articles_are_all_followed(crawler, server):
    server["/"] = with_menu(page("الرئيسية"), *(link(each, rel="nofollow") for each in STORIES))
    server.default = lambda hit: page(hit.target)
    crawler.crawl(server.url())
    assert set(crawler.texts()) >= set(map(server.url, STORIES))


def test_a_url_that_was_passed_over_is_fetched_once_an_article_links_to_it(crawler, forms):
    forms["/tool"] = page("أداة")
    forms["/"] = page("الرئيسية", links=[*STORIES, "/tool?what=111"])
    assert crawler.recrawl(forms.url())["new"] == 1


def test_profiles_behind_a_login_form_are_given_up(crawler, server):
    members = [link(f"/member?u={number}") for number in range(10, 70)]
    server["/"] = with_menu(page("الرئيسية"), *members)
    form = '<form><input name="user"><input type="password" name="pass"></form><ul>'
    server["/member"] = page("دخول", "عليك تسجيل الدخول لعرض هذه الصفحة.").replace("<ul>", form)
    crawler.crawl(server.url())
    assert len(requested(server, "/member")) < 35


def test_print_views_stop_and_their_probes_leave_the_copy(crawler, server):
    publish(server, "/print/{}")
    server.default = lambda hit: page(hit.target.replace("print", "story"))
    server["/robots.txt"] = server["/sitemap.xml"] = Reply(status=404)
    crawler.crawl(server.url())
    crawler.recrawl()
    assert len(requested(server, "/print/")) == 2
    assert list(crawler.texts()) == [server.url(), *map(server.url, STORIES)]


def test_a_probe_with_a_paragraph_of_its_own_stays(crawler, server):
    publish(server, "/print/{}")
    for story in STORIES:
        longer = f"<p>{prose(story, 15)}</p><ul>"
        html = page(story, head=canonical(story)).replace("<ul>", longer)
        server[story.replace("story", "print")] = html
    crawler.crawl(server.url())
    assert len([url for url in crawler.texts() if "/print/" in url]) == 2
    assert {kind for kind, _ in crawler.events()} == {"added"}


def test_the_feeds_of_single_pages_are_dropped_and_the_sites_own_is_kept(crawler, server):
    publish(server, "/", head=lambda story: declared(f"{story}/talk") + declared("/all"))
    server["/all"] = feed({server.url(STORIES[0]): 0})
    for story in STORIES:
        server[f"{story}/talk"] = feed({server.url(story): 0})
    crawler.crawl(server.url())
    crawler.recrawl()
    assert (len(requested(server, "/talk")), len(requested(server, "/all"))) == (2, 2)


def test_what_an_earlier_release_kept_or_passed_over_makes_no_events(crawler, server):
    publish(server, "/tool?what={}", head=lambda story: declared(f"{story}/talk"))
    server["/tool"] = page("أرسل إلى صديق", head=NOINDEX)
    for story in STORIES:
        server[f"{story}/talk"] = feed({server.url(story): 0})
    crawler.config.write_text('[[sites]]\nhost = "127.0.0.1"\nalways_fetch = ["/story/"]')
    crawler.crawl(server.url())
    with writing(crawler.store) as db:
        db.execute("UPDATE pages SET found = 'link' WHERE found = 'aside'")
        db.execute("DELETE FROM url_patterns")
        db.execute("DELETE FROM passed_over")
    crawler.config.write_text("")
    events = crawler.events()
    crawler.recrawl()
    server.log.clear()
    crawler.recrawl()
    crawler.crawl()
    assert not requested(server, "/talk") and not requested(server, "/tool")
    assert crawler.events() == events


@pytest.mark.parametrize(("mapped", "fetched"), [(True, 5), (False, 10)])
def test_lists_of_known_pages_are_left_only_where_a_sitemap_has_it_all(
    crawler, server, mapped, fetched
):
    lists = [f"/topic/{number}" for number in range(20, 30)]
    publish(server, "/")
    server["/"] = with_menu(page("الرئيسية", links=STORIES), *map(link, lists))
    if mapped:
        server["/sitemap.xml"] = sitemap(dict.fromkeys(map(server.url, STORIES + lists)))
    for place, target in enumerate(lists):
        items = (STORIES * 2)[place : place + 8]
        cards = "".join(f"<h2>{link(item, prose(item, 8))}</h2>" for item in items)
        server[target] = f"<html><title>{target}</title><body><main>{cards}</main></body></html>"
    crawler.crawl(server.url())
    assert len(requested(server, "/topic/")) == fetched


def test_a_pattern_of_copies_still_leads_to_a_thread_that_nothing_else_names(crawler, server):
    plain_links = [f"/t?n={number}" for number in range(10, 22)]
    marked = [f"/t?n={number}&mark=7" for number in (*range(10, 22), 99)]
    server["/"] = page("الرئيسية", links=plain_links + marked)
    server["/t"] = lambda hit: page(hit.target.partition("&")[0])
    crawler.crawl(server.url())
    assert list(crawler.texts())[1:] == [*map(server.url, plain_links), server.url(marked[-1])]
    assert len(requested(server, "mark")) < len(marked)


def test_addresses_that_were_merged_on_a_guess_part_when_their_texts_do(crawler, server):
    server["/"] = page("الرئيسية", links=["/s/aB", "/s/Ab"])
    server["/s/aB"] = server["/s/Ab"] = page("خبر")
    crawler.crawl(server.url())
    assert crawler.page(server.url("/s/Ab")).url == server.url("/s/aB")
    server["/s/Ab"] = page("خبر آخر")
    with crawler.daemon() as daemon:
        daemon.until(lambda: server.url("/s/Ab") in crawler.texts())
    assert len(crawler.texts()) == 3


def test_seeds_with_equal_text_are_not_merged(crawler, server):
    server["/a"] = server["/A"] = page("خبر", head=canonical("/a"))
    assert crawler.crawl(server.url("/A"), server.url("/a")) == {"new": 2}


@pytest.mark.parametrize("linked", [True, False])
def test_a_rename_that_is_told_by_a_canonical_link_keeps_the_id(crawler, server, linked):
    old, new = (quote(f"/wiki/{name}") for name in ("النهر", "النهر_الكبير"))
    body = [prose(number) for number in range(3)]
    server["/"], server[old] = page("الرئيسية", links=[old]), page("النهر", *body)
    crawler.crawl(server.url())
    before = crawler.page(server.url(old))
    note = f"(تحويل من {link(f'{old}?stay=yes', 'النهر')})"
    server[old] = page("النهر الكبير", note, *body, head=canonical(new))
    server[new] = page("النهر الكبير", *body)
    if linked:
        server["/"] = page("الرئيسية", links=[new])
        crawler.recrawl(server.url())
    crawler.recrawl()
    after = crawler.page(server.url(new))
    assert (after.id, after.url, after.version) == (before.id, server.url(new), 2)
    assert list(crawler.texts()) == [server.url(), server.url(new)]
    assert "تحويل" not in crawler.texts()[server.url(new)]


def test_a_link_that_logs_out_is_never_followed(crawler, server):
    anchors = link("/u?do=logout"), link("/bye", "تسجيل الخروج"), link("/exit", "خروج المنتخب")
    server["/"], server["/exit"] = with_menu(page("الرئيسية"), *anchors), page("خروج المنتخب")
    assert crawler.crawl(server.url()) == {"new": 2}
    assert not requested(server, "/u") and not requested(server, "/bye")


def test_a_seeded_feed_brings_its_entries_but_not_their_sites(crawler, server):
    with Server("127.0.0.2") as other:
        server["/feed"] = feed({other.url("/story"): 0})
        other["/story"] = page("خبر", links=["/more"])
        crawler.settings["fetch.allow_networks"] = "127.0.0.2"
        crawler.crawl(server.url("/feed"))
        assert other.targets() == ["/robots.txt", "/story"]
        assert list(crawler.texts()) == [other.url("/story")]


def test_sitemaps_on_another_host_and_at_the_usual_place_are_both_read(crawler, server):
    with Server("127.0.0.2") as other:
        server["/robots.txt"] = plain(f"Sitemap: {other.url('/index')}")
        other["/index"] = sitemap({other.url("/map"): None}, "sitemapindex", "sitemap")
        other["/map"] = sitemap({server.url("/a"): None, other.url("/foreign"): None})
        server["/sitemap.xml"] = sitemap({server.url("/b"): None})
        server["/"], server["/a"], server["/b"] = page("الرئيسية"), page("أ"), page("ب")
        crawler.settings["fetch.allow_networks"] = "127.0.0.2"
        assert crawler.crawl(server.url()) == {"new": 3}
        assert not other.hits("/foreign")
