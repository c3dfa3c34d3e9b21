import json

import pytest
from click.testing import CliRunner

from refreshd.daemon.cli.main import refreshd
from refreshd.daemon.errors import RefreshdError
from tests.refresh.page.pages import HEADLINE, OTHER_HEADLINES, STORY, URL, article, link_list


@pytest.fixture
def run(tmp_path):
    """Runs a command on pages, which it saves first."""

    def run(command, *pages, flags=("--json",), config=""):
        (tmp_path / "config.toml").write_text(config, encoding="utf-8")
        files = [tmp_path / f"{number}.html" for number in range(len(pages))]
        for file, page in zip(files, pages, strict=True):
            if page is not None:
                file.write_bytes(page.encode() if isinstance(page, str) else page)
        arguments = [command, *map(str, files), "--config", str(tmp_path / "config.toml"), *flags]
        output = CliRunner().invoke(refreshd, arguments, catch_exceptions=False).stdout
        return json.loads(output) if "--json" in flags else output

    return run


def test_inspect_gives_the_page_and_its_sizes(run):
    body = article(byline="<div>15 آذار 2024</div>").replace("utf-8", "").encode("cp1256")
    report = run("inspect", body, flags=("--json", "--url", URL))
    assert report["text"].splitlines() == [HEADLINE, "15 آذار 2024", *STORY]
    assert (report["encoding"], report["language"]) == ("windows-1256", "ar")
    assert (report["title"], report["published"]) == (HEADLINE, "2024-03-15")
    assert report["links"] == [f"http://news.example/section/{n}" for n in range(6)]
    sizes = report["sizes"]
    assert (sizes["html"], sizes["text"]) == (len(body), len(report["text"].encode()))
    assert sizes["visible"] > sizes["text"] > sizes["a"] > sizes["as"] >= sizes["asr"] > 0
    assert 0 < sizes["state"] <= 1024


def test_inspect_says_why_a_page_is_not_kept_and_still_shows_it(run):
    report = run("inspect", article(head='<meta name="robots" content="noindex">'))
    assert report["verdict"] == "noindex"
    assert STORY[0] in report["text"]
    assert "binary" in run("inspect", b"\x89PNG\r\n", flags=())


def test_inspect_takes_the_content_type(run):
    report = run("inspect", "<b>1</b>\n2", flags=("--json", "--content-type", "text/plain"))
    assert (report["kind"], report["text"]) == ("text", "<b>1</b>\n2")


def test_crawled_text_cannot_drive_the_terminal(run):
    old, new = (f"<h1>أ</h1><p>{STORY[0]}</p><aside>{n}&#x1b;[2J</aside>" for n in (1, 2))
    assert "\x1b" not in run("inspect", old.replace("aside", "p"), flags=())
    assert "\x1b" not in run("compare", old, new, flags=())


def noisy(number, story=STORY):
    byline = f"<div>منذ {number + 5} دقائق</div>"
    return article(story, byline=byline, after=f"<aside>{link_list([number])}</aside>")


def test_compare_shows_what_was_masked(run):
    report = run("compare", noisy(0), noisy(1).replace("الأحد", "الاحد"))
    assert (report["changed"], report["divergence"]) == (False, 0)
    assert report["added"] == report["removed"] == []
    assert [(masked["reason"], masked["new"]) for masked in report["masked"]] == [
        ("template", OTHER_HEADLINES[1]),
        ("a counter, a date or a clock", "منذ 6 دقائق"),
        ("spelling", STORY[0].replace("الأحد", "الاحد")),
    ]
    assert [link.rpartition("/")[2] for link in report["new_links"]] == ["1"]


def test_compare_gives_just_the_edited_passage_among_noise(run):
    pages = noisy(0), noisy(1).replace("50", "500")
    report = run("compare", *pages)
    assert (report["removed"], report["added"]) == ([STORY[0]], [STORY[0].replace("50", "500")])
    assert report["changed"]
    assert 0 < report["divergence"] < 0.3
    assert f"\n- {STORY[0]}\n" in run("compare", *pages, flags=())


def test_an_edit_that_the_reduction_hides_still_diverges(run):
    assert run("compare", article(), article().replace("في ميناء", "من ميناء"))["divergence"] > 0


def test_compare_says_when_the_old_copy_would_stay(run):
    report = run("compare", article(), "<h1>الموقع تحت الصيانة</h1>")
    assert not report["changed"]
    assert "maintenance" in report["refused"]


def test_the_url_selects_a_sites_rules(run):
    config = '[[sites]]\nhost = "news.example"\nexact = true\nignore_selectors = ["h1"]'
    pages, flags = (article(), article().replace("الأحد", "الاحد")), ("--json", "--url", URL)
    assert not run("compare", *pages, config=config)["changed"]
    assert run("compare", *pages, config=config, flags=flags)["changed"]
    assert run("inspect", pages[0], config=config, flags=flags)["text"].splitlines() == [*STORY]


@pytest.mark.parametrize(
    ("page", "flags", "cause"),
    [
        (None, (), "cannot read"),
        ("x", ("--url", "ftp://news.example/"), "--url"),
        ("x" * 20, ("--set", "fetch.max_bytes=10"), "fetch.max_bytes"),
    ],
)
def test_bad_input_names_its_cause(run, page, flags, cause):
    with pytest.raises(RefreshdError, match=cause):
        run("inspect", page, flags=flags)


def test_inspect_gives_every_field_of_a_page_even_where_it_has_none(run):
    names = "kind media_type author modified section tags description image attachments comments"
    for page in (article(), b"\x89PNG"):
        assert {*names.split(), "blocks", "licence", "opt_outs"} <= run("inspect", page).keys()


def test_inspect_prints_markdown(run):
    printed = run("inspect", article(), flags=("--markdown",))
    assert printed == "\n\n".join([f"# {HEADLINE}", *STORY]) + "\n"
    assert run("inspect", article(), flags=("--markdown", "--json"))["markdown"] == printed


def test_compare_says_what_kind_of_edit_it_was(run):
    old = article(head='<meta name="author" content="هدى">')
    new = old.replace("هدى", "ماجد").replace("50", "500")
    report = run("compare", old, new)
    assert report["fields"] == {"author": {"old": "هدى", "new": "ماجد"}}
    assert (report["edits"], report["silent"]) == (["figures", "metadata"], True)
    assert "edits: figures, metadata (silent)\nauthor: هدى -> ماجد" in run(
        "compare", old, new, flags=()
    )
    assert run("compare", old, old)["edits"] == []
