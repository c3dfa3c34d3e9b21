"""What stands beside an article's paragraphs: captions, lists, embedded posts and copies."""

import pytest

from tests.refresh.page.pages import (
    HEADLINE,
    SAYINGS,
    STORY,
    Watched,
    article,
    paragraphs,
    read,
    site_page,
)

# Long enough for the classifier's doubts to count.
TEXT = [f"{line} ({n})" for n in range(7) for line in STORY]


def story(middle="", end="", top=""):
    body = paragraphs(TEXT[:20]) + middle + paragraphs(TEXT[20:]) + end
    return site_page(f'<h1>{HEADLINE}</h1>{top}<div class="entry-content">{body}</div>')


def test_a_caption_is_kept():
    caption = f'<div class="thumbcaption">{SAYINGS[0]}</div>'
    assert (
        SAYINGS[0] in read(story(f'<div class="thumb"><img src="a.jpg">{caption}</div>')).passages
    )


def test_further_reading_is_kept():
    items = "".join(f'<li><a href="/{n}">Report {n}</a>, {SAYINGS[n]}</li>' for n in range(3))
    passages = read(story(end=f'<div class="small"><ul>{items}</ul></div>')).passages
    assert passages[-3:] == tuple(f"Report {n}, {SAYINGS[n]}" for n in range(3))


@pytest.mark.parametrize(("name", "is_kept"), [("social-media-embed", True), ("social", False)])
def test_an_embedded_post_is_no_share_bar(name, is_kept):
    post = f'<div class="{name}"><blockquote><p>{SAYINGS[1]}</p></blockquote></div>'
    assert (SAYINGS[1] in read(story(post)).passages) is is_kept


def test_a_skip_link_is_left_out():
    link = '<a class="mw-jump-link" href="#search">اذهب إلى البحث</a>'
    assert read(article(byline=link)).passages == (HEADLINE, *STORY)


def twice(wide, narrow):
    boxes = (
        f'<div class="wide">{paragraphs(wide)}</div><div class="narrow">{paragraphs(narrow)}</div>'
    )
    return article((), inside=boxes)


def test_a_copy_for_another_screen_is_read_once():
    assert read(twice(STORY, STORY)).passages == (HEADLINE, *STORY)


def test_an_edit_to_either_copy_is_a_change():
    edited = (STORY[0].replace("50", "60"), *STORY[1:])
    for wide, narrow in ((edited, STORY), (STORY, edited), (edited, edited)):
        page = Watched(twice(STORY, STORY))
        assert page.changes_to(twice(wide, narrow))
        assert edited[0] in page.document.passages


def test_a_pull_quote_is_read_once():
    assert read(article(inside=f"<blockquote>{STORY[1]}</blockquote>")).passages[1:] == STORY


@pytest.mark.parametrize(
    "again", [f"<p>{STORY[1]}</p>", f'<h2>رخصة الصيد</h2><div id="terms"><p>{STORY[1]}</p></div>']
)
def test_a_refrain_or_a_shared_term_is_kept(again):
    assert read(article(inside=again)).passages.count(STORY[1]) == 2


def test_an_aside_where_the_text_should_be_is_the_text():
    about = f"<div><h2>من نحن</h2>{paragraphs(f'{line}، {line}.' for line in SAYINGS)}</div>"
    page = site_page(f"<h1>{HEADLINE}</h1><aside>{paragraphs(STORY)}</aside>{about}")
    assert read(page).passages[1:6] == STORY
