import json
from html import escape

import pytest

from refreshd.refresh.page.findings import Verdict
from tests.refresh.page.pages import (
    HEADLINE,
    OTHER_HEADLINES,
    STORY,
    article,
    first_visit,
    paragraphs,
    read,
    site_page,
)

HTML = paragraphs(STORY)
POST = {"id": 7, "title": HEADLINE, "content": HTML}
OTHERS = [
    {"id": n, "slug": "a", "title": t, "body": f"{t}. " * 20} for n, t in enumerate(OTHER_HEADLINES)
]
RUNS = [
    {"type": "paragraph", "children": [{"text": text[:20]}, {"text": text[20:], "bold": True}]}
    for text in STORY
]


def dumped(value):
    return json.dumps(value).replace("</", "<\\/")


def data(value, kind="json"):
    return f'<script type="application/{kind}">{dumped(value)}</script>'


def shell(state, title=HEADLINE):
    return site_page(f'<div id="app"></div>{state}<script src="/app.js"></script>', title=title)


STATES = {
    "linked data": data({"headline": HEADLINE, "articleBody": "\n".join(STORY)}, "ld+json"),
    "beside other articles": data({"props": {"post": {**POST, "more": OTHERS}, "top": OTHERS}}),
    "assigned": f"<script>window.__STATE__ = {dumped({'post': POST})};</script>",
    "quoted": f"<script>start(JSON.parse({dumped(json.dumps(POST))}))</script>",
    "streamed": f"<script>self.q.push({dumped([1, '4:' + json.dumps(['$', POST])])})</script>",
    "wrapped": data({"title": {"rendered": HEADLINE}, "content": {"rendered": HTML}}),
    "blocks": data({"title": HEADLINE, "body": RUNS}),
    "flat table": data([{"title": 1, "body": 2}, HEADLINE, HTML]),
    "code": f"<script>s=(a=>({{t:{dumped(HEADLINE)},b:{dumped(HTML)}}}))(1)</script>",
}


@pytest.mark.parametrize("shape", STATES)
def test_a_shell_is_read_from_its_data(shape):
    assert read(shell(STATES[shape])).passages == (HEADLINE, *STORY)


def test_data_in_an_attribute_is_read():
    page = (
        f'<div data-page="{escape(json.dumps({"props": POST}))}"></div><script src="/a"></script>'
    )
    assert read(page).passages == (HEADLINE, *STORY)


def test_the_only_record_is_the_page_under_any_title():
    document = read(shell(data({"post": POST}), title="البوابة"))
    assert (document.title, document.passages[1:]) == (HEADLINE, STORY)


@pytest.mark.parametrize(
    "state",
    [
        data({"posts": OTHERS}),
        data({"messages": {"title": "الخصوصية", "text": HTML}}),
        data({"id": 1, "title": HEADLINE, "description": " ".join(STORY[:3])}),
        data({"headline": HEADLINE, "articleBody": HTML, "isAccessibleForFree": False}, "ld+json"),
        f"<script>a = {'[' * 50_000}</script>",
    ],
    ids=["a listing", "a message", "a summary", "for subscribers", "endless nesting"],
)
def test_other_data_is_not_taken_for_the_page(state):
    page = f'<title>{HEADLINE}</title><div id="app"></div>{state}<script src="/a.js"></script>'
    assert first_visit(page).verdict is Verdict.NEEDS_JAVASCRIPT


@pytest.mark.parametrize("count", [2, 5])
def test_a_page_that_shows_its_text_is_not_given_it_twice(count):
    state = data({**POST, "content": paragraphs(STORY[:count])})
    assert read(article(STORY[:count], after=state)).passages == (HEADLINE, *STORY[:count])


def test_a_frame_left_open_in_noscript_swallows_nothing():
    page = article(top='<noscript><iframe src="/count"/></noscript>')
    assert read(page).passages == (HEADLINE, *STORY)


def test_markup_in_plain_text_stays_text():
    body = "\n".join([*STORY, "1 < 2 <script>alert(1)</script>"])
    assert read(shell(data({**POST, "content": body}))).passages[-1].endswith("alert(1)</script>")
