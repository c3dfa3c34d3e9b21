"""Walls and parked pages never replace a copy, and holding them back hides no rewrite."""

import pytest

from refreshd.daemon.control.commands import Crawl
from tests.crawling import Refreshd, prose
from tests.server import Reply, redirect

from .paper import ADVERT, at_full_size, framed, paragraphs

NOINDEX = '<meta name="robots" content="noindex">'
LOGIN = (
    "<p>أدخل بريدك وكلمة المرور للدخول إلى حسابك.</p>"
    '<form><input name="user"><input type="password" name="pass"><button>دخول</button></form>'
)
CONSENT = (
    "<p>نحفظ ملفات صغيرة في متصفحك لنحسن تجربتك ونعرض لك إعلانات ملائمة، وذلك بعد موافقتك.</p>"
    "<p>يمكنك الرجوع عن اختيارك متى شئت من صفحة الخصوصية، وفيها قائمة بأسماء من نتعامل معهم.</p>"
    '<form><input type="hidden" name="to"><button>أوافق</button><button>لا</button></form>'
)
REFUSAL = (
    "<p>عزيزي الزائر، مشاهدة هذا الموضوع مقصورة على من تجاوز خمسين مشاركة في المنتدى.</p>"
    "<p>يرجى مخاطبة المشرف إن كنت منهم وظهرت لك هذه الرسالة.</p>"
)
OFFER = "<div><p>بقية هذا التقرير للمشتركين. اختر باقتك وأكمل القراءة بلا حدود.</p></div>"
NOT_FREE = '<script type="application/ld+json">{"isAccessibleForFree": false}</script>'
ENGLISH = paragraphs(
    f"The municipality opened bridge number {n} on Sunday morning, linking the eastern districts"
    " to the city centre after two years of work that cost more than had been planned."
    for n in range(4)
)
WALLS = {
    "login": lambda site, n: framed("الدخول", LOGIN),
    "login, not to be indexed": lambda site, n: framed("الدخول", LOGIN, NOINDEX),
    "login under the headline": lambda site, n: framed(site.title(n), LOGIN),
    "consent": lambda site, n: framed("قبل أن تتابع", CONSENT),
    "no permission": lambda site, n: framed("رسالة", REFUSAL),
    "paywall": lambda site, n: framed(site.title(n), paragraphs(site.text(n)[:1]) + OFFER),
    "paywall in the data": lambda site, n: framed(
        site.title(n), paragraphs(site.text(n)[:2]), NOT_FREE
    ),
    "another language": lambda site, n: framed("A bridge opens", ENGLISH).replace('"ar"', '"en"'),
}


@pytest.mark.parametrize("name", WALLS)
def test_a_wall_on_one_page_keeps_its_copy_and_falls_in_silence(paper, name):
    site = paper(2).crawl()
    site.instead = lambda n: n == 0 and WALLS[name](site, n)
    assert site.recrawl(times=4) == [] and site.is_intact()
    assert site.report().state == "blocked"
    assert site.crawler.page(site.url(0)).cause == "wall"
    site.instead = lambda n: None
    assert site.recrawl() == [] and site.is_intact()
    assert (site.report().state, site.report().held_back) == ("ok", [])


@pytest.mark.parametrize("articles", [2, at_full_size(300)])
def test_one_page_at_every_url_replaces_no_copy_and_widens_no_crawl(paper, articles):
    site = paper(articles).crawl()
    site.everywhere = ADVERT
    assert site.recrawl() == [] and site.is_intact()
    report = site.report()
    assert (report.state, report.held_back[0].pages) == ("blocked", articles + 1)
    assert "رحلات" in report.reason and not site.server.hits("/offers")
    site.everywhere = None
    assert site.recrawl() == [] and site.is_intact() and site.report().state == "ok"


@pytest.mark.parametrize(
    "parked",
    [
        lambda hit: f"<title>{hit.target}</title><p>Nothing lives at {hit.target} any more.</p>",
        lambda hit: ADVERT.replace("</head>", f"{NOINDEX}</head>"),
        lambda hit: ADVERT.replace("<h1>", f"<p>{prose(hit.time)}</p>" * 6 + "<h1>"),
        lambda hit: ADVERT if hit.target == "/" else Reply(status=404),
        lambda hit: ADVERT if hit.target == "/lander" else redirect("/lander"),
        lambda hit: ADVERT if hit.target == "/lander" else redirect("/lander", 301),
    ],
    ids=["short", "noindex", "never twice the same", "only at the root", "redirect", "for good"],
)
def test_however_a_site_is_parked_its_copy_stays(paper, parked):
    site = paper(3).crawl()
    site.everywhere = parked
    # Where pages have moved for good is fetched, perhaps before it is known for a wall.
    changes = [(change.kind, change.url) for change in site.recrawl(times=5)]
    assert changes in ([], [("added", site.server.url("/lander"))])
    assert site.crawler.texts().items() >= site.copy.items()
    assert site.report().state in ("blocked", "missing", "failing")


def test_articles_cut_short_all_at_once_are_walled_though_nothing_says_so(paper):
    site = paper(8).crawl()
    whole = site.text
    site.text = lambda n: whole(n)[:2]
    assert site.recrawl(times=3) == [] and site.report().state == "blocked"


def test_a_page_that_is_asked_for_alone_is_not_believed_without_its_siblings(paper):
    site = paper(6).crawl()
    site.everywhere = ADVERT
    assert site.crawler.recrawl(site.url(3)) == {"failed": 1}
    assert site.news() == []


@pytest.mark.parametrize("rewritten", [(5,), (0, 1, 2), range(6)])
def test_real_rewrites_are_reported_by_the_visit_that_finds_them(paper, rewritten):
    site = paper(6).crawl()
    texts = {n: paragraphs(prose(("anew", n, part), 30) for part in range(4)) for n in rewritten}
    site.instead = lambda n: n in texts and framed(prose(("anew", n), 5), texts[n])
    counts = site.crawler.recrawl()
    assert (counts["changed"], sum(counts.values())) == (len(texts), 7)
    assert sorted(change.url for change in site.news()) == [site.url(n) for n in rewritten]


def test_a_rewrite_that_is_asked_for_alone_costs_two_more_requests(paper):
    site = paper(6).crawl()
    site.instead = lambda n: n == 3 and framed("جديد", paragraphs([prose(3, 120)]))
    before = len(site.server.targets())
    assert site.crawler.recrawl(site.url(3)) == {"changed": 1}
    assert len(site.server.targets()) - before == 3


def test_articles_withdrawn_in_the_same_words_are_each_reported(paper):
    site = paper(5).crawl()
    notice = (
        "<p>تم حذف هذا المقال من الموقع بعد أن تبين لهيئة التحرير أن ما ورد فيه لا يستند إلى"
        " مصادر موثوقة، وقد فتحت الصحيفة تحقيقا داخليا في ملابسات نشره وستعلن نتائجه.</p>"
    )
    site.instead = lambda n: n < 3 and framed("مادة محذوفة", notice)
    assert len(site.recrawl()) == 3


def test_an_edit_made_behind_a_wall_is_reported_when_it_falls(paper):
    site = paper(3).crawl()
    site.everywhere = ADVERT
    site.recrawl()
    site.everywhere, site.ending = None, lambda n: paragraphs([prose("more")] * (n == 1))
    (change,) = site.recrawl()
    assert ([each.text for each in change.added], change.removed) == ([prose("more")], [])


def test_a_new_link_is_not_stored_as_the_wall_and_is_fetched_after_it(paper):
    site = paper(3).crawl()
    site.instead = lambda n: ADVERT
    site.recrawl()
    site.numbers = range(4)
    assert [change.url for change in site.recrawl()] == [site.server.url()]
    site.instead = lambda n: None
    assert [(change.kind, change.url) for change in site.recrawl()] == [("added", site.url(3))]


def test_the_daemon_holds_a_parked_site_across_a_restart_and_still_reports_a_rewrite(paper):
    site = paper(8).crawl()
    crawler, site.everywhere = site.crawler, ADVERT
    site.fall_due()
    with crawler.daemon() as daemon:
        daemon.until(lambda: site.report().counts.failing == 9)
    assert site.news() == []
    site.everywhere, site.instead = (
        None,
        lambda n: n == 2 and framed("جديد", paragraphs([prose(2)])),
    )
    with crawler.daemon() as daemon:
        daemon.until(lambda: site.report().counts.failing == 0)
    assert [change.url for change in site.news()] == [site.url(2)]


def test_a_doubtful_wall_that_lasts_is_believed(paper):
    site = paper(2).crawl()
    site.instead = lambda n: n == 0 and WALLS["another language"](site, n)
    with site.crawler.daemon(**{"refresh.max_interval": 0.5}) as daemon:
        daemon.until(lambda: site.crawler.has(site.url(0), version=2))
    assert len(site.server.hits(site.path(0))) > 4


def test_accept_takes_the_walls_seen_and_those_yet_to_be_seen_but_no_later_one(paper):
    site = paper(8).crawl()
    site.instead = lambda n: WALLS["paywall"](site, n)
    site.crawler.recrawl(site.url(0), site.url(1))
    assert site.accept()["changed"] == 2 == len(site.news())
    assert len(site.recrawl(times=2)) == 6 and site.report().state == "ok"
    assert site.having(site.text(4)[-1]) == 0
    site.instead = lambda n: WALLS["login"](site, n)
    assert site.recrawl(times=2) == []


def test_a_site_may_be_set_to_hold_nothing_back(paper):
    site = paper(3).crawl()
    site.crawler.config.write_text(f'[[sites]]\nhost = "{site.server.site}"\nhold_back = []')
    site.instead = lambda n: ADVERT
    assert len(site.recrawl()) == 3


@pytest.mark.parametrize(
    "answer",
    [
        framed("الدخول", LOGIN),
        "<title>Welcome to nginx!</title><h1>Welcome to nginx!</h1><p>The server is working.</p>",
        Reply(status=403),
        Reply(""),
    ],
)
def test_a_site_from_which_nothing_can_be_read_is_not_ok(paper, answer):
    site = paper(0)
    site.everywhere = answer

    site.crawler.ask(Crawl((site.server.url(),)))
    assert site.crawler.texts() == {}
    assert site.report().state != "ok" and site.report().reason


def test_a_site_that_has_only_ever_refused_us_is_blocked_until_it_relents(paper):
    site = paper(0)
    site.everywhere = framed("تنبيه", "<p>ليست لديك صلاحية لعرض محتوى هذا الموقع من بلدك.</p>")
    assert site.crawl().report().state == "blocked"
    site.everywhere = site.article(1)
    assert len(site.recrawl()) == 1 and site.report().state == "ok"


def test_the_commands_tell_and_accept_on_several_workers(paper):
    site = paper(4).crawl()
    refreshd = Refreshd(site.crawler.folder)
    refreshd.settings["farm.workers"] = 2
    site.everywhere = ADVERT
    refreshd.recrawl("--all", status=None)
    assert site.news() == []
    assert "5 pages answer with the same page as other URLs" in refreshd.run("status").stdout
    assert "has no site" in refreshd.run("accept", "other.example", status=1).stderr
    assert refreshd.json("accept", site.server.url()) == {"changed": 5, "gone": 0, "queued": 0}
    assert len(site.news()) == 5 == site.having(prose(("advert", 0)))
