"""What a page's history and its site teach, and that no lesson or upgrade makes a version."""

import pytest

from refreshd.refresh.page import version
from refreshd.refresh.page.content import locate
from refreshd.refresh.page.content.site_model import SiteModel
from refreshd.refresh.page.examine import examine, reread
from refreshd.refresh.page.findings import NeedsBaseline, Rules, Unchanged
from tests.refresh.page.pages import (
    HEADLINE,
    OTHER_HEADLINES,
    SAYINGS,
    STORY,
    Watched,
    article,
    capture,
    paragraphs,
    site_page,
)


def with_box(text, story=STORY, **options):
    return article(story, inside=f'<div class="x7">{text}</div>', **options)


@pytest.mark.parametrize(
    "texts",
    [SAYINGS, [120, 121, 125, 140, 141, 150], [f"رمز {n}f3a9c01d77be4" for n in range(6)]],
    ids=["sayings", "count", "token"],
)
def test_a_nameless_box_that_turns_on_every_visit_stops_counting(texts):
    page = Watched(with_box(texts[0]))
    assert [page.changes_to(with_box(text)) for text in texts[1:]] == [True] * 2 + [False] * 3
    assert page.changes_to(with_box(texts[0], STORY[:-1]))


def test_a_box_that_is_replaced_only_now_and_then_keeps_counting():
    page = Watched(with_box(SAYINGS[0]))
    for text in SAYINGS[1:]:
        assert page.changes_to(with_box(text))
        assert not page.changes_to(with_box(text))


@pytest.mark.parametrize(
    "markup",
    [
        '<div class="x7">بلغ عدد القوارب المسجلة {} قاربا</div>',
        '<div class="price">{}</div>',
        "<table><tr><td>{}</td></tr></table>",
        "<p>{}</p>",
    ],
)
def test_figures_that_rise_on_every_visit_keep_counting(markup):
    page = Watched(article(inside=markup.format(100)))
    assert all(page.changes_to(article(inside=markup.format(n))) for n in range(101, 107))


def test_a_paragraph_that_is_replaced_on_every_visit_keeps_counting():
    page = Watched(article([*STORY, SAYINGS[0]]))
    assert all(page.changes_to(article([*STORY, text])) for text in SAYINGS[1:])


def site_with_box(stories):
    model = SiteModel()
    for story in stories:
        Watched(with_box(SAYINGS[0], story), model=model)
    return SiteModel.load(model.dump())


def test_a_box_that_the_sites_other_pages_share_never_counts():
    model = site_with_box(
        [[f"{headline}. {text}" for text in STORY] for headline in OTHER_HEADLINES]
    )
    assert not Watched(with_box(SAYINGS[0]), model=model).changes_to(with_box(SAYINGS[1]))
    edited = with_box(SAYINGS[0].replace("أحسن", "أساء"))
    assert Watched(with_box(SAYINGS[0]), model=model).changes_to(edited)


def test_copies_of_one_page_teach_no_template():
    model = site_with_box([[*STORY, headline] for headline in OTHER_HEADLINES])
    assert Watched(with_box(SAYINGS[0]), model=model).changes_to(with_box(SAYINGS[1]))


def test_a_model_stops_growing_once_a_layout_is_known():
    model = SiteModel()
    for number in range(40):
        Watched(with_box(SAYINGS[0], [f"{number} {text}" for text in STORY]), model=model)
    assert model.revision == 1
    assert len(model.dump()) < 50


def beside(box, story=STORY):
    return article(story, after=f'<div class="x9"><p>{box}</p><a href="/more">المزيد</a></div>')


def test_trafilatura_is_asked_once_about_prose_beside_the_article(monkeypatch):
    asked, slots_kept = [], locate.slots_kept
    monkeypatch.setattr(locate, "slots_kept", lambda *given: asked.append(1) or slots_kept(*given))
    first = Watched(beside(SAYINGS[0]))
    assert not any(first.changes_to(beside(text)) for text in SAYINGS[1:])
    second = Watched(beside(SAYINGS[0], STORY[1:]), model=SiteModel.load(first.model.dump()))
    assert not second.changes_to(beside(SAYINGS[1], STORY[1:]))
    assert len(asked) == 1


def test_new_rules_ask_for_the_stored_body_and_make_no_version():
    page = Watched(with_box(SAYINGS[0]))
    page.rules = Rules(ignore_selectors=(".x7",))
    fresh = with_box(SAYINGS[0])
    assert examine(capture(fresh), page.rules, page.model, page.digests) == NeedsBaseline()
    assert isinstance(page.visit(fresh), Unchanged)
    assert page.document.passages == (HEADLINE, *STORY)


def test_an_edit_that_comes_with_new_rules_is_still_found():
    page = Watched(with_box(SAYINGS[0]))
    page.rules = Rules(exact=True)
    assert page.changes_to(with_box(SAYINGS[0]).replace("50", "51"))


@pytest.mark.parametrize("old_digests", [b"", b"\x93\x01\x02\x03", b"no digests"])
def test_digests_of_another_release_make_no_version(old_digests):
    page = Watched(article())
    page.digests = old_digests
    assert isinstance(page.visit(article()), Unchanged)
    assert page.baselines == 1


def test_an_upgrade_makes_no_version_and_keeps_what_the_page_taught(monkeypatch):
    page = Watched(with_box(SAYINGS[0]))
    for text in SAYINGS[1:4]:
        page.visit(with_box(text))
    recipe = page.document.recipe
    monkeypatch.setattr(version, "reader_version", lambda: 1)
    page.rules = Rules(charset="utf-8")  # Recipes are cached by their rules.
    assert not page.changes_to(with_box(SAYINGS[4]))
    assert page.document.recipe != recipe
    version.recipe_of.cache_clear()


def test_rereading_on_another_worker_gives_the_same_text():
    page = Watched(article())
    page.visit(article(after=f"<section><p>{' '.join(SAYINGS)}</p></section>"))
    again = reread(page.stored, page.rules, SiteModel(), page.digests)
    assert (again.document, again.digests) == (page.document, page.digests)


def redesigned(story):
    body = f'<div class="story-text">{paragraphs(story)}</div><div>شاركنا رأيك</div>'
    return site_page(f'<main class="v2"><h1>{HEADLINE}</h1>{body}</main>')


def test_a_redesign_is_no_change_and_edits_are_found_after_it():
    page = Watched(article())
    assert not page.changes_to(redesigned(STORY))
    assert not page.changes_to(redesigned(STORY) + " ")
    assert page.changes_to(redesigned(STORY).replace("50", "51"))


def test_an_edit_that_comes_with_a_redesign_is_found():
    assert Watched(article()).changes_to(redesigned(STORY).replace("50", "51"))


@pytest.mark.parametrize("stored", [None, b"", b"\xff\x00", b"\x93\x01\x80\x90"])
def test_an_unreadable_model_is_an_empty_one(stored):
    assert SiteModel.load(stored).dump() == SiteModel().dump()
