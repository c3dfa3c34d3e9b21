import gzip
import tracemalloc
from datetime import UTC, datetime
from random import Random

import pytest
from lxml import etree

from refreshd.refresh.page.formats.feeds import MAX_BYTES, MAX_ENTRIES, Entry, parse_listing
from tests.shared import SHARED, needs_shared

SITE = "https://news.example"
NOON = datetime(2024, 3, 15, 12, tzinfo=UTC).timestamp()
PROLOG = '<?xml version="1.0" encoding="UTF-8"?>\n'


def parse(body, content_type=None):
    return parse_listing(
        body.encode() if isinstance(body, str) else body, f"{SITE}/x", content_type
    )


def paths(listing):
    return [entry.url.removeprefix(SITE) for entry in listing.entries]


def sitemap(count=3):
    urls = "".join(f"<url><loc>{SITE}/{n}</loc></url>\n" for n in range(count))
    return f'{PROLOG}<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'


def rss(items):
    return f"<rss><channel><title>الأخبار</title><link>{SITE}/</link>{items}</channel></rss>"


def test_rss_gives_links_titles_and_dates():
    listing = parse(
        rss(
            f"""<image><title>شعار</title><url>{SITE}/logo.png</url></image>
            <item><title><![CDATA[جسر <b>جديد</b> &amp; نفق]]></title><link> {SITE}/جسر </link>
              <description><![CDATA[<item><link>{SITE}/no</link></item>]]></description>
              <pubDate>Fri, 15 Mar 2024 15:00:00 +0300</pubDate></item>
            <!-- <item><link>{SITE}/hidden</link></item> -->
            <item><guid>{SITE}/2</guid><pubDate>الجمعة، ١٥ آذار ٢٠٢٤ 12:00 م</pubDate></item>
            <item><guid isPermaLink="false">{SITE}/?p=3</guid><link>/3</link></item>"""
        )
    )
    assert (listing.kind, listing.title, listing.problems) == ("feed", "الأخبار", ())
    assert listing.entries == (
        Entry(f"{SITE}/%D8%AC%D8%B3%D8%B1", "جسر جديد & نفق", NOON),
        Entry(f"{SITE}/2", None, NOON),
        Entry(f"{SITE}/3"),
    )


@pytest.mark.parametrize("prefix", ["", "atom:"])
def test_atom_gives_the_page_and_not_its_other_links(prefix):
    text = """<@feed xml:base="/blog/"><@title>مدونة</@title><@link rel="self" href="feed"/>
        <@entry><@source><@title>غيرها</@title><@link href="/other"/></@source>
          <@link rel="replies" href="c"/><@link type="audio/mpeg" href="a"/>
          <@link href="1?a&amp;b"/>
          <@title type="html">&lt;i&gt;أولى&lt;/i&gt;</@title>
          <@published>2020-01-01T00:00:00Z</@published><@updated>2024-03-15T12:00:00Z</@updated>
        </@entry></@feed>"""
    listing = parse(text.replace("@", prefix))
    assert (listing.title, listing.problems) == ("مدونة", ())
    assert listing.entries == (Entry(f"{SITE}/blog/1?a&b", "أولى", NOON, modified=True),)


def test_rdf_is_a_feed():
    listing = parse(
        f"""<rdf:RDF><channel><title>قديم</title></channel><item rdf:about="{SITE}/1">
        <title>خبر</title><dc:date>2024-03-15T14:00+02:00</dc:date></item></rdf:RDF>"""
    )
    assert (listing.entries, listing.problems) == ((Entry(f"{SITE}/1", "خبر", NOON),), ())


def test_a_news_sitemap_gives_titles_and_dates_and_no_images():
    listing = parse(
        f"""<urlset xmlns:n="http://www.google.com/schemas/sitemap-news/0.9"><url>
        <image:image><image:loc>{SITE}/a.jpg</image:loc><image:title>صورة</image:title></image:image>
        <xhtml:link rel="alternate" hreflang="en" href="{SITE}/en"/><loc>{SITE}/1</loc>
        <n:news><n:title>خبر</n:title><n:publication_date>2024-03-15T12:00:00Z</n:publication_date>
        </n:news></url></urlset>"""
    )
    assert (listing.kind, listing.entries) == ("sitemap", (Entry(f"{SITE}/1", "خبر", NOON),))


def test_an_index_lists_sitemaps():
    listing = parse(
        f"<sitemapindex><sitemap><loc>{SITE}/a.gz</loc><lastmod>2024-03-15</lastmod></sitemap>"
        f"<sitemap><loc>{SITE}/b</loc><lastmod>0001-01-01</lastmod></sitemap></sitemapindex>"
    )
    assert listing.entries == (
        Entry(f"{SITE}/a.gz", None, NOON - 12 * 3600, True, whole_day=True, modified=True),
        Entry(f"{SITE}/b", None, None, True),
    )


def test_a_list_of_urls_is_a_sitemap():
    listing = parse(f"\ufeff{SITE}/0\r\n\r\n# old\r\n{SITE}/1\r\nnonsense\r\n{SITE}/1\r\n{SITE}/2")
    assert (listing.kind, paths(listing)) == ("sitemap", ["/0", "/1", "/2"])
    assert listing.problems == ("1 entry without a valid http(s) URL",)


@pytest.mark.parametrize(
    "body",
    [
        sitemap().encode("utf-8-sig"),
        sitemap().encode("utf-16"),
        f"\r\n\n  \ufeff{sitemap()}".encode(),
        f"<br />\n<b>Warning</b>: no such file in x.php<br />{sitemap()}".encode(),
        f"{sitemap()}<!-- cached --><script>x()</script>".encode(),
        sitemap().replace("<urlset", "<!-- not <html> --><!DOCTYPE urlset><urlset").encode(),
        gzip.compress(sitemap().encode()),
        gzip.compress(gzip.compress(sitemap().encode())),
        gzip.compress(sitemap().encode()) + b"<!-- served in 0.2 s -->",
        gzip.compress(sitemap().encode()[:150]) + gzip.compress(sitemap().encode()[150:]),
    ],
    ids=range(10),
)
@pytest.mark.parametrize("content_type", [None, "text/html", "application/gzip"])
def test_the_first_bytes_decide_and_junk_round_them_does_no_harm(body, content_type):
    listing = parse(body, content_type)
    assert (paths(listing), listing.problems) == (["/0", "/1", "/2"], ())


@pytest.mark.parametrize("encoding", ["windows-1256", "iso-8859-6"])
@pytest.mark.parametrize("prolog", ["", PROLOG, '<?xml version="1.0" encoding="{}"?>'])
def test_a_legacy_feed_reads_as_its_utf8_twin(encoding, prolog):
    text = rss("<item><title>افتتاح الجسر الجديد في المدينة</title><link>/مصر</link></item>")
    assert parse((prolog.format(encoding) + text).encode(encoding)) == parse(text)


@pytest.mark.parametrize(
    "body",
    [
        "",
        "<!DOCTYPE html><title>x</title><rss></rss>",
        f"{PROLOG}<!DOCTYPE html><html><body><feed></feed></body></html>",
        f"هكذا تكتب خريطة الموقع:\n{sitemap()}",
        f"{SITE}/1 هو عنوان الموقع",
        "<svg><title>x</title></svg>",
        gzip.compress(b"<html></html>"),
        b"\x1f\x8bnot gzip",
    ],
    ids=range(8),
)
def test_other_things_are_not_listings(body):
    assert parse(body, "text/plain") is None


def test_a_broken_entry_costs_only_itself():
    listing = parse(
        rss(
            f"""<item><link>{SITE}/1?a=1&copy=2&region=3</link><title>أ&nbsp;& ب</title></item>
            <item><description><p>a<br>b <link>/no</link></item>
            <item><link>javascript:x()</link></item>
            <item><link>{SITE}/2</link><pubDate>soon</pubDate>
            <item><link>{SITE}/3</link></item>"""
        )
    )
    assert paths(listing) == ["/1?a=1&copy=2&region=3", "/2", "/3"]
    assert listing.entries[0].title == "أ & ب"
    assert listing.problems == ("2 entries without a valid http(s) URL",)


def test_wherever_it_is_cut_off_that_is_named_and_no_url_is_half_read():
    whole = sitemap(12).encode()
    for end in range(whole.index(b"<url>"), len(whole)):
        listing = parse(whole[:end])
        assert paths(listing) == [f"/{n}" for n in range(whole[:end].count(b"</loc>"))]
        assert "it is cut off before </urlset>" in listing.problems


def test_cut_or_damaged_gzip_keeps_what_came_before():
    packed = gzip.compress(sitemap(2000).encode())
    cut, damaged = parse(packed[: len(packed) // 2]), parse(packed[:-8] + bytes(8))
    assert len(cut.entries) > 800 and "its gzip data is cut off" in cut.problems
    assert (len(damaged.entries), damaged.problems) == (2000, ("its gzip data is damaged",))


def test_no_entity_is_expanded(tmp_path):
    (secret := tmp_path / "secret").write_text("secret")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    listing = parse(
        f'<!DOCTYPE rss [<!ENTITY e0 "ha">{laughs}<!ENTITY f SYSTEM "{secret.as_uri()}">]>'
        + rss("<item><title>&e12;&f;</title><link>/1</link></item><item><link>/&e12;</link></item>")
    )
    assert listing.entries == (Entry(f"{SITE}/1", "&e12;&f;"),)
    assert listing.problems[0] == "it declares entities, which are not expanded"


def test_entries_are_capped():
    listing = parse("\n".join(f"{SITE}/{n}" for n in range(MAX_ENTRIES + 5)))
    assert len(listing.entries) == MAX_ENTRIES
    assert listing.problems == ("only its first 50,000 entries were read",)


def test_a_gzip_bomb_is_read_in_bounded_memory():
    start = sitemap().removesuffix("</urlset>").encode()
    bomb = gzip.compress(start) + gzip.compress(b" " * 2**22) * 1000
    tracemalloc.start()
    listing = parse(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert paths(listing) == ["/0", "/1", "/2"]
    assert listing.problems[0] == "it is larger than 50 MB; the rest was not read"
    assert peak < 3 * MAX_BYTES


def test_no_damage_makes_it_raise():
    random = Random(1)
    for _ in range(500):
        body = bytearray(random.choice([sitemap(), rss("<item><link>/1</link></item>")]).encode())
        for _ in range(3):
            body[random.randrange(len(body))] = random.choice(b"<>/&;\0\xd8 ![")
        listing = parse(bytes(body))
        assert listing is None or all(e.url.startswith("http") for e in listing.entries)


@needs_shared
def test_real_feeds_give_what_a_strict_parser_finds():
    files = sorted((SHARED / "corpus/feeds").glob("*.xml"))
    assert files
    for file in files:
        listing = parse(file.read_bytes())
        tree = etree.fromstring(file.read_bytes().strip())
        found = tree.xpath("//item|//*[local-name()='entry']|/*/*[local-name()='url']")
        assert (len(listing.entries), listing.problems) == (len(found), ()), file.name
        if listing.kind == "feed":
            assert listing.title and all(entry.title for entry in listing.entries), file.name


@needs_shared
def test_no_real_page_is_taken_for_a_listing():
    assert not any(parse(page.read_bytes()) for page in (SHARED / "corpus/pages").glob("*.html"))


@pytest.mark.parametrize(
    ("feed", "entry", "link", "path"),
    [
        ("", "", 'xml:base="/a/" href="1"', "/a/1"),
        ('xml:base="/a/"', 'xml:base="b/"', 'href="1"', "/a/b/1"),
        ('xml:base="/a/"', 'xml:base="b/"', 'xml:base="c/" href="1"', "/a/b/c/1"),
        ('xml:base="/a/"', 'xml:base="b/"', 'xml:base="/c/" href="../1"', "/1"),
        ('xml:base="/a/"', "", 'xml:base="1" href=""', "/a/1"),
    ],
)
def test_each_xml_base_is_relative_to_the_one_around_it(feed, entry, link, path):
    other = '<link rel="replies" xml:base="/replies/" href="1"/>'
    second = '<entry><link href="/2"/></entry>'
    listing = parse(f"<feed {feed}><entry {entry}>{other}<link {link}/></entry>{second}</feed>")
    assert paths(listing) == [path, "/2"]


def test_a_base_cannot_make_every_url_huge():
    channels = '<channel xml:base="x/">' * 5000
    listing = parse(f"<rss>{channels}<item><link>1</link></item></rss>")
    assert len(listing.entries[0].url) < 1100


def test_an_rss_channel_and_link_may_have_a_base_too():
    items = '<item><link xml:base="b/">1</link></item><item><link>2</link></item>'
    listing = parse(f'<rss><channel xml:base="/a/">{items}</channel></rss>')
    assert paths(listing) == ["/a/b/1", "/a/2"]


@pytest.mark.parametrize(
    ("written", "whole_day"),
    [("2024-03-15", True), ("15 آذار 2024", True), ("2024-03-15T00:00Z", False), (NOON, False)],
)
def test_a_date_without_a_clock_stands_for_the_whole_day(written, whole_day):
    date = written if isinstance(written, str) else int(written)
    listing = parse(f"<urlset><url><loc>{SITE}/1</loc><lastmod>{date}</lastmod></url></urlset>")
    assert listing.entries[0].date and listing.entries[0].whole_day is whole_day
