import pytest

from refreshd.refresh.site.aliases import may_be_one, reduces_to
from refreshd.refresh.site.shapes import LinkingPage, Via, first_page, shape_of
from refreshd.refresh.urls.names import logs_out
from refreshd.refresh.urls.parsing import resolve


def url(reference):
    return resolve(reference, "https://news.example")


@pytest.mark.parametrize(
    ("references", "pattern"),
    [
        (["/cal/2024/03?day=7", "/cal/٢٠٣١/١٢?day=30&utm_source=x"], "/cal/{n}/{n}?day=*"),
        (["/events/2024/march", "/events/2031/Dec"], "/events/{n}/{n}"),
        (["/tag/sport/", "/tag/صحة", "/TAG/oil-and-gas-prices"], "/tag/*"),
        (["/ar/node/7/edit", "/ar/node/12/edit"], "/ar/node/{n}/edit"),
        (["/wiki/خاص:وصلات/مصر", "/wiki/خاص:وصلات/نقاش:قطر"], "/wiki/خاص:وصلات/*"),
        (["/index.php/نقاش:مصر", "/index.php/نقاش:نهر_النيل"], "/index.php/نقاش:*"),
        (["/doku.php?id=a:b&do=edit", "/doku.php?do=diff&id=c"], "/doku.php?do=*&id=*"),
        (["/t.php?t=5&page=1", "/t.php?page=1&t=70"], "/t.php?page=1&t=*"),
    ],
)
def test_siblings_share_a_pattern(references, pattern):
    assert {shape_of(url(each)).pattern for each in references} == {pattern}


def test_a_page_that_can_have_no_siblings_has_no_pattern():
    assert shape_of(url("/about")).patterns == ()


def test_a_value_that_is_a_word_has_a_pattern_of_its_own():
    assert shape_of(url("/x.php?do=edit&id=7"), Via.ASIDE).patterns == (
        "/x.php?do=edit&id=*",
        "/x.php?do=*&id=*",
        "/x.php?*",
    )


def test_a_later_page_names_its_list():
    for later, first in (("/tag/a/page/2/", "/tag/a/"), ("/f.php?f=3&start=25", "/f.php?f=3")):
        assert shape_of(url(later)).paging and first_page(url(later)) == url(first)


@pytest.mark.parametrize(
    ("page", "link", "is_view"),
    [
        ("/a-long-story/", "/a-long-story/?replytocom=4", True),
        ("/node/12", "/node/12/revisions", True),
        ("/node/12", "/print/12", True),
        ("/wiki/نهر_النيل", "/w/index.php?title=نهر_النيل&action=edit", True),
        ("/wiki/نهر_النيل", "/w/index.php?title=login&returnto=نهر+النيل", True),
        ("/doku.php?id=water", "/doku.php?id=water&do=edit", True),
        ("/topic.php?t=5", "/topic.php?t=5&start=10", False),
        ("/news/", "/news/a-long-story", False),
        ("/news/12", "/news/13", False),
        ("/", "/?p=12", False),
    ],
)
def test_a_link_to_a_view_of_the_page_itself_is_told(page, link, is_view):
    assert LinkingPage(url(page)).has_view(url(link), template=True) is is_view


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("/AR/Story.aspx", "/ar/story.aspx", True),
        ("/news/", "/news/index.php", True),
        ("/t.php?t=4", "/t.php?t=4&goto=newpost", True),
        ("/t.php?t=4", "/t.php?p=900", True),
        ("/t.php?t=4", "/t.php?f=2&t=4", True),
        ("/t.php?t=4", "/t.php?t=4&page=2", False),
        ("/t.php?t=4", "/t.php?t=5", False),
        ("/latest", "/latest?id=9", False),
        ("/a/story", "/b/story", False),
    ],
)
def test_equal_text_makes_one_page_only_of_related_addresses(one, other, same):
    assert may_be_one(url(one), url(other)) is may_be_one(url(other), url(one)) is same


def test_a_url_reduces_to_one_with_fewer_parameters():
    assert reduces_to(url("/t?t=4&hl=x"), url("/t?t=4")) == ("t",)
    assert reduces_to(url("/t?t=4&hl=x"), url("/t?t=5")) is None


@pytest.mark.parametrize(
    "reference",
    [
        "/logout",
        "/users/sign_out",
        "/ucp.php?mode=logout&sid=1",
        "/index.php?task=user.logout",
        "/Account/LogOff.aspx",
        "/wiki/Special:UserLogout",
        "/w/index.php?title=خاص:خروج_المستخدم",
        "/تسجيل-الخروج/",
    ],
)
def test_a_url_that_ends_the_session_is_told(reference):
    assert logs_out(url(reference))


@pytest.mark.parametrize("reference", ["/sport/exit", "/how-to-logout-of-a-phone", "/wiki/خروج"])
def test_a_story_about_leaving_does_not_log_out(reference):
    assert not logs_out(url(reference), "خروج المنتخب من البطولة")
