"""Real WordPress and MediaWiki, crawled, edited and crawled again on default settings."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.crawling import BIN
from tests.shared import SHARED, needs_shared

PROGRAMS = {"wordpress": ("php", "mariadbd"), "mediawiki": ("php",)}


@needs_shared
@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    ("engine", "first", "again"), [("wordpress", 125, 130), ("mediawiki", 105, 72)]
)
def test_a_real_engine_gives_all_its_articles_for_few_requests(engine, first, again):
    found = all(shutil.which(name, path=f"{os.defpath}:/usr/sbin") for name in PROGRAMS[engine])
    if not (found and Path("/usr/share", engine).is_dir()):
        pytest.skip(f"Debian's {engine} is not installed; .ci/run lists the packages")
    done = subprocess.run(
        [sys.executable, SHARED / "cms" / "score.py", engine],
        env=os.environ | {"REFRESHD": str(BIN / "refreshd")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    score = json.loads(done.stdout)
    crawl, recrawl = score["crawl"], score["recrawl"]
    assert crawl["articles_found"] == crawl["articles"]
    assert recrawl["corrections_reported"] == recrawl["corrections"]
    assert recrawl["new_reported"] == recrawl["new"]
    assert recrawl["rename_kept_id"] and recrawl["deletion_reported"] == "gone"
    assert crawl["requests"] <= first, crawl["requests_by_kind"]
    assert recrawl["requests"] <= again, recrawl["requests_by_kind"]
