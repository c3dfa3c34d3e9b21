import pytest

from tests.refresh.page.pages import HEADLINE, SAYINGS, STORY, URL, Watched, article, read

LAYOUTS = {
    "named": (
        '<section id="comments"><h2>شارك برأيك</h2><ol>{}</ol></section>',
        '<li class="comment"><div class="name">قارئ</div><div class="said"><p>{}</p></div></li>',
    ),
    "headed": ("<div><h3>التعليقات (3)</h3>{}</div>", "<div><b>قارئ</b><p>{}</p></div>"),
}


def comments(layout, texts):
    box, item = LAYOUTS[layout]
    return box.format("".join(map(item.format, texts)))


@pytest.mark.parametrize("place", ["inside", "after"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_comments_are_kept_apart_and_make_no_change(layout, place):
    page = Watched(article(**{place: comments(layout, SAYINGS[:2])}))
    assert page.document.passages == (HEADLINE, *STORY)
    assert page.document.details.comments == SAYINGS[:2]
    assert not page.changes_to(article(**{place: comments(layout, SAYINGS * 20)}))
    assert page.document.details.comments == SAYINGS * 20
    assert not Watched(article()).changes_to(article(**{place: comments(layout, SAYINGS)}))


def test_comments_that_outweigh_the_article_are_still_comments():
    html = article(STORY[:1], after=comments("named", STORY[1:] * 10))
    assert read(html).passages == (HEADLINE, STORY[0])


@pytest.mark.parametrize(
    ("url", "head"),
    [
        ("http://news.example/forum/88", ""),
        (URL, '<script type="application/ld+json">{"@type": "DiscussionForumPosting"}</script>'),
    ],
)
def test_the_replies_in_a_thread_are_its_content(url, head):
    page = Watched(article(STORY[:1], head=head, inside=comments("named", STORY[1:3])), url)
    assert set(STORY[:3]) <= set(page.document.passages)
    assert page.document.details.comments == ()
    assert page.changes_to(article(STORY[:1], head=head, inside=comments("named", STORY[1:4])))


def test_a_subheading_about_comments_heads_text():
    inside = f"<h2>المتغيرات</h2><p>{STORY[3]}</p><h2>التعليقات</h2><p>{STORY[4]}</p>"
    assert read(article(STORY[:3], inside=inside)).passages[-1] == STORY[4]
