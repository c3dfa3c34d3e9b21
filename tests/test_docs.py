"""The `>>>` examples of the manual run, in a folder that holds a small crawled store."""

import doctest
import importlib
import re
import shutil

import pytest

from refreshd.daemon import api
from tests.crawling import page
from tests.inside import Crawler
from tests.server import Server
from tests.shared import ROOT

DOCUMENTS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_EXAMPLES = [path for path in DOCUMENTS if ">>> " in path.read_text("utf-8")]

LIBRARY = (
    "افتتحت البلدية صباح اليوم مَكْتَبَة جديدة في وسط المدينة، وتضم قاعة للأطفال وأخرى للباحثين.",
    "تبلغ رسوم الاشتراك 50 دينارا في السنة.",
    "وقالت المديرة إن الأبواب ستبقى مفتوحة حتى المساء، وإن الإعارة متاحة لكل سكان المحافظة.",
)
HARVEST = (
    "بدأ الفلاحون حصاد القمح في السهول الشمالية بعد شتاء ممطر، ويتوقعون محصولا وفيرا هذا العام.",
    "ارتفعت أسعار القمح قليلا في الأسواق.",
    "وتعرض الجمعية الزراعية صور المواسم السابقة بالمكتبة العامة طوال الشهر المقبل بلا مقابل.",
)


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """Page 1 has two versions, and page 2 has one."""
    crawler = Crawler(tmp_path_factory.mktemp("docs"))
    crawler.settings["crawl.sitemaps"] = "false"
    with Server() as server:
        server["/library"] = page("افتتاح مكتبة", *LIBRARY)
        server["/harvest"] = page("موسم الحصاد", *HARVEST)
        crawler.crawl(server.url("/library"))
        crawler.crawl(server.url("/harvest"))
        server["/library"] = server.routes["/library"].replace("50", "30")
        crawler.recrawl()
    return crawler.store


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.name)
def test_examples_give_what_they_show(path, crawled, tmp_path, monkeypatch):
    shutil.copytree(crawled, tmp_path / "refreshd-data")
    monkeypatch.chdir(tmp_path)
    # A closing fence would pass for the last line of an example's output.
    text = re.sub(r"(?m)^ *```.*$", "", path.read_text("utf-8"))
    examples = doctest.DocTestParser().get_doctest(text, {}, path.name, str(path), 0)
    report = []
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    assert runner.run(examples, out=report.append).failed == 0, "".join(report)


def public_names():
    """The table at the end of python.md, as pairs of module and name."""
    rows = re.findall(
        r"(?m)^\| `(refreshd\.[\w.]+)` \|([^|]+)", (ROOT / "docs/python.md").read_text("utf-8")
    )
    return {(module, name) for module, names in rows for name in re.findall(r"`(\w+)`", names)}


def test_every_name_listed_as_public_exists():
    listed = public_names()
    assert {name for module, name in listed if module == api.__name__} == set(api.__all__)
    assert [pair for pair in listed if not hasattr(importlib.import_module(pair[0]), pair[1])] == []


def test_examples_import_only_public_names():
    imported = {
        (module, name.strip())
        for path in DOCUMENTS
        for module, names in re.findall(
            r"from (refreshd\S+) import ([\w, ]+)", path.read_text("utf-8")
        )
        for name in names.split(",")
    }
    assert imported - public_names() == set()


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.+)", re.sub(r"(?ms)^```.*?^```", "", path.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for path in [*DOCUMENTS, ROOT / "README.ar.md"]:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", path.read_text("utf-8")):
            target = path.parent / name if name else path
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((path.name, name, anchor))
    assert broken == []


def test_the_readme_lists_every_page_of_the_manual():
    listed = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text("utf-8")))
    assert listed == {path.name for path in DOCUMENTS[1:]}
