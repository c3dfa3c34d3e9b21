"""How well and how fast real Arabic PDFs are read, by the scorer in ../shared/pdf.

python -m benchmarks.documents [FOLDER]
"""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from refreshd.refresh.page.formats.pdf.file import PdfFile
from refreshd.refresh.page.formats.pdf.reader import read_pdf

SHARED = Path(__file__).resolve().parents[2] / "shared" / "pdf"
ROUNDS = 5


def score(folder: Path, *flags: str) -> None:
    command = shlex.join([str(Path(sys.executable).with_name("refreshd")), *flags])
    scorer = [sys.executable, str(SHARED / "score.py"), str(folder), "--misses"]
    subprocess.run(scorer, env={**os.environ, "REFRESHD": command}, check=True)


def seconds_to_read(body: bytes) -> float:
    began = time.process_time()
    read_pdf(body)
    return time.process_time() - began


def speed(folder: Path) -> None:
    """Each round opens the file afresh, so the mending of its fonts is counted."""
    seconds = pages = 0
    for label in map(json.loads, (folder / "labels.jsonl").read_text("utf-8").splitlines()):
        if not label["scanned"]:
            body = (folder / label["file"]).read_bytes()
            with PdfFile(body) as file:
                count = len(file.pages)
            took = median(seconds_to_read(body) for _ in range(ROUNDS))
            print(f"{1000 * took / count:5.0f} ms a page  {label['file']}")
            seconds, pages = seconds + took, pages + count
    print(f"{1000 * seconds / pages:5.0f} ms of CPU a page over {pages} pages")


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else SHARED
    print("Without OCR", flush=True)
    score(folder, "--set", "crawl.ocr_pages=0")
    print("\nWith OCR", flush=True)
    score(folder)
    print()
    speed(folder)


if __name__ == "__main__":
    main()
