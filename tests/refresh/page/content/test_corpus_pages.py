"""The saved pages of real sites."""

import json
import re

import pytest

from refreshd.refresh.page.findings import Rules, Verdict
from tests.refresh.page.pages import Watched, first_visit, link_list, read
from tests.shared import SHARED, needs_shared

pytestmark = needs_shared

FOLDER = SHARED / "corpus" / "pages"
RULES = Rules(obey_noindex=False)
SMALL_PAGES = [path for path in sorted(FOLDER.glob("*.html")) if path.stat().st_size < 400_000]


@pytest.mark.parametrize("path", SMALL_PAGES, ids=lambda path: path.stem)
def test_a_side_box_is_no_change_and_a_word_is(path):
    body = path.read_bytes()
    if path.stem.startswith("sparrow-seo"):
        assert first_visit(body).verdict is Verdict.NOT_FOUND
        return
    page = Watched(body, rules=RULES)
    encoding = page.document.encoding
    box = f"<div><h3>الأكثر قراءة</h3>{link_list(range(4))}</div>".encode(encoding)
    assert not page.changes_to(body + box)

    words = re.findall(r"[^\W\d]{4,}", max(page.document.compared, key=len))
    present = (word.encode(encoding) for word in words if word.encode(encoding) in body)
    if word := next(present, None):
        assert page.changes_to(body.replace(word, word + b"1"))
    else:
        assert b"&#" in body, "only a page written in entities has none of its words as bytes"


@pytest.mark.parametrize("name", ["akhbarelyom", "almadenahnews", "elbaladtv", "fa_khabaronline"])
def test_the_date_is_the_one_that_the_source_gives(name):
    label = next(FOLDER.glob(f"{name}*.expected.json"))
    body = label.with_name(label.name.replace("expected.json", "html")).read_bytes()
    assert read(body).published[:10] == json.loads(label.read_bytes())["date"]


def test_the_date_is_the_pages_own_where_its_label_is_wrong():
    # The label says 2020-07-02, but the article's number in its URL holds 20200622.
    label = next(FOLDER.glob("fa_aryanews*.expected.json"))
    assert "20200622" in json.loads(label.read_bytes())["url"]
    body = label.with_name(label.name.replace("expected.json", "html")).read_bytes()
    assert read(body).published[:10] == "2020-06-22"
