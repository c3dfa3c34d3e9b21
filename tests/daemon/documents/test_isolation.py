import shutil
import subprocess
import sys
import zlib

import psutil
import pytest

from refreshd.daemon.documents import isolation
from refreshd.daemon.documents.isolation import IsolatedReader
from refreshd.refresh.page.findings import Capture, Content, Rules, Verdict
from tests.crawling import wait_until
from tests.refresh.page.formats.files import PARAGRAPHS, flow, image, pdf

needs_ocr = pytest.mark.skipif(
    not shutil.which("tesseract")
    or "ara" not in subprocess.getoutput("tesseract --list-langs").split(),
    reason="Tesseract's Arabic model (tesseract-ocr-ara) is not installed",
)
HEADER = "level page_num block_num par_num line_num word_num left top width height conf text"


def read(body, ocr_pages=0, **limits):
    return IsolatedReader(ocr_pages, **limits)(Capture("http://a.example/a.pdf", body), Rules())


@pytest.fixture(scope="module")
def scan():
    return image(flow(PARAGRAPHS[:2], size=14))


@pytest.fixture
def tesseract(tmp_path, monkeypatch):
    """Puts a shell script in Tesseract's place."""

    def install(script):
        path = tmp_path / "tesseract"
        path.write_text(f'#!/bin/sh\n[ "$1" = --list-langs ] && exec echo ara\n{script}\n')
        path.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")

    return install


def saying(words, confidence):
    """A script that reads every page as one line of these words."""
    rows = [HEADER, "1 1 0 0 0 0 0 0 1653 2339 -1 -"]
    for at, word in enumerate(words):
        rows.append(f"5 1 1 1 1 {at} {1500 - 60 * at} 700 50 30 {confidence} {word}")
    return "cat > /dev/null; cat <<END\n{}\nEND".format("\n".join(rows).replace(" ", "\t"))


@needs_ocr
def test_a_scan_is_read_by_tesseract(scan):
    document = read(pdf([flow(PARAGRAPHS[2:3]), scan]), ocr_pages=5).document
    assert document.details.ocr
    assert [block.page for block in document.details.blocks] == [1, 2, 2]
    assert document.passages[0] == PARAGRAPHS[2]
    assert "ستطبق في جميع المحافظات" in document.passages[1]


def test_ocr_stops_at_its_limit_and_says_so(scan, tesseract):
    tesseract(saying(["صدر", "القرارء", "أمس."], 90))
    found = read(pdf([scan] * 3), ocr_pages=1)
    assert found.document.passages == ("صدر القرار، أمس.",)
    assert "pages 2, 3 could not" in found.problems[0]
    assert "crawl.ocr_pages" in found.problems[0]


@pytest.mark.parametrize(
    ("script", "reason"),
    [(saying(["ظغث"] * 24, 30), "could not make it out"), ("exit 1", "failed on page 1")],
    ids=["unsure", "failing"],
)
def test_what_ocr_cannot_read_is_refused(scan, tesseract, script, reason):
    tesseract(script)
    found = read(pdf([scan]), ocr_pages=1)
    assert (found.verdict, reason in found.reason) == (Verdict.NEEDS_OCR, True), found


def test_without_tesseract_the_reason_names_the_package(scan, monkeypatch):
    monkeypatch.setenv("PATH", "")
    found = read(pdf([scan]), ocr_pages=1)
    assert (found.verdict, "tesseract-ocr-ara" in found.reason) == (Verdict.NEEDS_OCR, True)


def test_a_crash_costs_one_reading(scan, tesseract):
    tesseract("kill -SEGV $PPID")
    found = read(pdf([scan]), ocr_pages=1)
    assert (found.verdict, "Segmentation fault" in found.reason) == (Verdict.BROKEN, True)
    assert isinstance(read(pdf([flow(PARAGRAPHS)])), Content)


def test_a_reading_that_hangs_is_ended(scan, tesseract):
    tesseract("exec sleep 100")
    found = read(pdf([scan]), ocr_pages=1, seconds=0.5)
    assert (found.verdict, "over 0.5 seconds" in found.reason) == (Verdict.TOO_COMPLEX, True)


def test_a_page_that_takes_too_long_is_named(monkeypatch):
    monkeypatch.setattr(isolation, "PAGE_SECONDS", 0.05)
    found = read(pdf([flow(PARAGRAPHS) * 2000]))
    assert (found.verdict, "over 0.05 seconds" in found.reason) == (Verdict.TOO_COMPLEX, True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's memory")
def test_a_bomb_meets_the_limit_of_memory(monkeypatch):
    monkeypatch.setattr(isolation, "MAX_MEMORY", 700_000_000)
    packer = zlib.compressobj(1)
    piece = packer.compress(bytes(10**7)) + packer.flush(zlib.Z_FULL_FLUSH)
    again = packer.compress(bytes(10**7)) + packer.flush(zlib.Z_FULL_FLUSH)
    packed = piece + again * 100
    # Packed twice, it passes the check of a stream's size.
    packed, filters = zlib.compress(packed), b"/Filter [/FlateDecode /FlateDecode]"
    head = b"<< /Subtype /Form /BBox [0 0 9 9] %b /Length %d >>" % (filters, len(packed))
    found = read(pdf([b"%b\nstream\n%b\nendstream" % (head, packed)]))
    assert (found.verdict, "memory" in found.reason) == (Verdict.TOO_COMPLEX, True), found


def test_the_reader_and_tesseract_end_with_a_killed_worker(scan, tesseract, tmp_path, refreshd):
    tesseract(f"echo $$ > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/pid; exec sleep 100")
    (tmp_path / "scan.pdf").write_bytes(pdf([scan]))
    refreshd.env["PATH"] = f"{tmp_path}:/usr/bin:/bin"
    with refreshd.start("inspect", "scan.pdf") as process:
        wait_until((tmp_path / "pid").exists)
        sleeper = psutil.Process(int((tmp_path / "pid").read_text()))
        process.kill()

        def has_ended():
            try:
                return sleeper.status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return True

        wait_until(has_ended)
