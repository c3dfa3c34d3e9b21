"""The commands of docs/recipes.md, as they stand there, against a small site that gets edited."""

import json
import re
import shlex
import signal

import pytest

from refreshd.daemon.cli.main import refreshd
from tests.crawling import page, prose
from tests.server import plain
from tests.shared import ROOT

FEE = "تبلغ رسوم الاشتراك {} دينارا في السنة."
NOTICE = "جميع الآراء الواردة في هذا المقال تعبر عن رأي كاتبها وحده دون غيره من المحررين."
RECIPES = dict(
    section.split("\n", 1)
    for section in (ROOT / "docs/recipes.md").read_text("utf-8").split("\n## ")[1:]
)


def library(fee):
    paragraphs = [prose(number) for number in range(12)]
    return page("المكتبة", *paragraphs[:6], FEE.format(fee), *paragraphs[6:], NOTICE)


@pytest.fixture
def follow(server, tmp_path, monkeypatch):
    """Runs a recipe in `tmp_path`, and gives the names that its Python left."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ALERTS_URL", f"json://{server.site}/alerts")
    server["/"] = page("الرئيسية", links=["/library", "/harvest", "/reserved"])
    server["/library"], server["/reserved"], server["/alerts"] = library(50), page("محجوز"), "ok"
    server["/harvest"] = page("الحصاد", prose("a"), prose("b"), NOTICE)
    server["/.well-known/tdmrep.json"] = plain('[{"location": "/reserved", "tdm-reservation": 1}]')
    (tmp_path / "config.toml").touch()
    quickly = ["--set", "fetch.delay=0", "--set", "farm.workers=0"]

    def run(line):
        program, *arguments = shlex.split(line.replace("https://news.example/", server.url("/")))
        assert program == "refreshd"
        if arguments[0] == "recrawl":
            server["/library"] = library(30)
        assert not refreshd([*quickly, *arguments], standalone_mode=False)

    def follow(title):
        names = {}
        for language, code in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", RECIPES[title]):
            if language == "toml":
                (tmp_path / "config.toml").write_text(code)
            elif language == "python":
                exec(code, names)
            else:
                for line in code.replace("\\\n", "").splitlines():
                    run(line)
        return names

    handlers = {n: signal.getsignal(n) for n in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)}
    yield follow
    for number, handler in handlers.items():
        signal.signal(number, handler)


def test_an_index_embeds_only_the_edited_chunk_again(follow, tmp_path):
    names = follow("Feed a search index or a RAG system")
    (text,) = names["to_embed"]
    (stale,) = names["to_delete"]
    assert text.replace("30", "50") == names["loaded"][stale]["text"]
    assert len(names["latest"]) > 5
    (file,) = (tmp_path / "pages").glob("*-library-*.md")
    assert FEE.format(30) in file.read_text("utf-8")


def test_a_corpus_has_no_repeats_and_no_page_that_opted_out(follow, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    follow("Build a corpus")
    corpus = (tmp_path / "corpus.txt").read_text("utf-8")
    assert (corpus.count(NOTICE), corpus.count("محجوز")) == (1, 0)
    texts = parquet.read_table(tmp_path / "corpus.parquet")["text"].to_pylist()
    assert "".join(f"{text}\n\n" for text in texts) == corpus
    for name in ("corpus.txt.manifest.json", "corpus.json"):
        manifest = json.loads((tmp_path / name).read_bytes())
        assert manifest["counts"]["pages_left_out"] == {"opted_out": 1}
        assert (manifest["counts"]["pages"], manifest["tdmrep_unread"]) == (len(texts), [])


def test_a_monitor_is_told_of_a_quiet_edit(follow, server, tmp_path, capfd):
    follow("Monitor the media")
    _sample, alert = (json.loads(hit.body)["message"] for hit in server.hits("/alerts"))
    assert server.url("/library") in alert
    assert "[-50-] {+30+}" in capfd.readouterr().out
    assert server.url("/library") in (tmp_path / "week.html").read_text("utf-8")
