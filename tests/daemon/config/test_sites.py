import pytest

from refreshd.daemon.config.sites import (
    host_matches,
    parse_host_pattern,
    site_settings,
    url_matches,
)


@pytest.mark.parametrize(
    ("typed", "covered", "other"),
    [
        ("https://WWW.News.example/", "news.example:8080", "sport.news.example"),
        ("news.example:8080", "news.example:8080", "news.example"),
        ("*.news.example", "news.example", "badnews.example"),
        (".example", "a.b.example", "example.org"),
        ("مثال.example", "xn--mgbh0fb.example", "a.example"),
        ("127.0.0.1", "127.0.0.1:8000", "127.0.0.10"),
        ("[::1]", "[::1]:8000", "[::2]"),
    ],
)
def test_a_host_pattern_covers_its_sites_and_no_others(typed, covered, other):
    pattern = parse_host_pattern(typed)
    assert host_matches(pattern, covered)
    assert not host_matches(pattern, other)


def test_the_most_specific_entry_applies(load):
    hosts = ["*.example", "*.a.example", "x.a.example", "x.a.example:81"]
    entries = (f'[[sites]]\nhost = "{h}"\nweight = {n}\n' for n, h in enumerate(hosts, 2))
    settings = load("".join(entries))
    sites = ["a.test", "b.example", "a.example", "x.a.example:82", "x.a.example:81"]
    assert [site_settings(settings, site).weight for site in sites] == [1, 2, 3, 4, 5]
    assert site_settings(load(""), "a.example").weight == 1


@pytest.mark.parametrize(
    ("pattern", "matched", "other"),
    [
        ("/news/", "/news/1", "/old/news/1"),
        ("/news/*/amp", "/news/a/b/amp?x", "/news/a/ample"),
        ("*?print=*", "/a?print=1", "/aprint=1"),
        ("*.js", "/a.js?v=2", "/a.json"),
        ("/ar/*.*", "/ar/a/b.pdf", "/en/archive"),
        ("*/files/*.*", "/ar/files/a.pdf", "/ar/files/a"),
        ("/ar/.*/amp", "/x/ar/b/amp", "/ar/amp"),
        ("/a(bc)*.*x", "/a1x", "/a1"),
        ("خاص:", "/wiki/%D8%AE%D8%A7%D8%B5:x", "/wiki/خاص"),
        ("*خاص:*", "/w?title=%D8%AE%D8%A7%D8%B5%3Ax", "/wiki/خاصة"),
        ("ملف:*.jpg", "/wiki/ملف:a.jpg", "/wiki/ملف:a.png"),
        ("تقرير_2024.pdf", "/a/تقرير_2024.pdf", "/a/تقرير.pdf"),
        ("/news$", "/news", "/news/1"),
        ("print=", "/a?x=1&print=1", "/print"),
        ("/مصر", "/%D9%85%D8%B5%D8%B1/1", "/masr"),
        ("/%d9%85%d8%b5%d8%b1", "/%E3%D5%D1", "/masr"),
        ("http://news.example/sport", "/sport/1", "/a/sport"),
        ("news.example/sport", "/sport/1", "/a/sport"),
        (r"re:^/\d{4}/", "/2024/a", "/a/2024/"),
        ("/(tag|author)/", "/a/tag/b", "/tags/"),
    ],
)
def test_a_url_pattern_matches_as_the_reference_says(pattern, matched, other):
    assert url_matches(pattern, "https://www.news.example" + matched)
    assert not url_matches(pattern, "https://www.news.example" + other)


def test_many_stars_do_not_hang_on_a_long_url():
    assert not url_matches("*a" * 30 + "*b", "https://news.example/" + "a" * 4000)


def test_an_arabic_namespace_may_be_excluded(load):
    (site,) = load('[[sites]]\nhost = "a.example"\nexclude = ["خاص:", "*خاص:*"]').sites
    assert site.exclude == ("خاص:", "*خاص:*")


def test_an_arabic_host_in_a_pattern_may_have_a_port():
    assert url_matches("http://مثال.مصر:81/a", "http://xn--mgbh0fb.xn--wgbh1c:81/a")
