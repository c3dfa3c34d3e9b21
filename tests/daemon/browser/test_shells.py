import pytest

from refreshd.daemon.browser.shells import THIN, is_thin

WORDS = "word " * THIN
SCRIPT = "<script>start()</script>"


@pytest.mark.parametrize(
    "html",
    [
        f"<SCRIPT>if (a<b) say('{WORDS}')</SCRIPT >",
        f"{SCRIPT}<a href=/><b>{WORDS}</b></a>",
        f"<nav><script>write('</nav>')</script>{WORDS}</nav>",
        f"{SCRIPT}<footer>{WORDS}",
        SCRIPT + "<p>{{ item.title }}</p>" * THIN,
    ],
    ids=["script", "link", "menu", "unclosed footer", "placeholders"],
)
def test_text_that_is_unseen_or_around_the_content_leaves_a_page_thin(html):
    assert is_thin(html.encode())


@pytest.mark.parametrize(
    "html",
    [f"<nav>menu</nav><article>{WORDS}</article>{SCRIPT}", SCRIPT + "<p>x</p>" * THIN, "<p>x</p>"],
    ids=["article", "many short runs", "no script"],
)
def test_a_page_with_text_of_its_own_or_without_scripts_is_not_thin(html):
    assert not is_thin(html.encode())
