"""Vowel marks and tatweel change neither what is chosen nor what is new."""

from refreshd.refresh.page.findings import Unchanged
from tests.refresh.page.pages import SAYINGS, STORY, Watched, article, link_list, read

MARK = "\N{ARABIC FATHA}"
PAGE = article(
    byline="<div>بقلم هيئة التحرير في مكتب الساحل الشمالي</div>",
    inside=f"<div><p>{SAYINGS[0]}</p>{link_list(range(3))}</div>",
    after=f'<div id="comments"><h3>التعليقات</h3><p>{" ".join(SAYINGS)}</p></div>',
)


def vowelled(text):
    return "".join(c + MARK if c.isalpha() and not c.isascii() else c for c in text)


def test_a_vowelled_page_has_the_same_passages():
    assert read(vowelled(PAGE)).passages == tuple(map(vowelled, read(PAGE).passages))


def test_a_respelt_comment_is_nothing_new():
    page = Watched(PAGE)
    assert page.document.details.comments and STORY[0] in page.document.passages
    assert isinstance(page.visit(PAGE.replace(SAYINGS[1], vowelled(SAYINGS[1]))), Unchanged)
