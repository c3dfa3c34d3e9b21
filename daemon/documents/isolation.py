"""The parent's side: whatever a document does to its reader costs only that document."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

from msgspec import Struct, msgpack
from xxhash import xxh3_128_digest

from ...refresh.page.findings import Capture, Content, DocumentReader, Refused, Rules, Verdict
from ...refresh.page.formats.document_types import Format, format_of
from ...refresh.page.formats.documents import read_document

MAX_SECONDS = 900.0
MAX_MEMORY = 2_000_000_000
PAGE_SECONDS, FILE_SECONDS = 30.0, 120.0
"""Of CPU, for one page of a PDF, and for the whole of another file."""

# Starting a process costs more than reading this much CSV or JSON, which needs no native library.
_SMALL = 500_000
# A comparison opens the old body and the new one, each more than once.
_REMEMBERED = 2


class Order(Struct, frozen=True):
    url: str
    body: bytes
    content_type: str | None
    rules: Rules
    ocr_pages: int
    memory: int
    cpu_seconds: float
    parent: int


def without_json(reader: DocumentReader) -> DocumentReader:
    """For a page that is no seed: a site's own JSON repeats its pages, or reports an error."""

    def read(capture: Capture, rules: Rules) -> Content | Refused:
        if format_of(capture.body, capture.content_type, capture.url) is Format.JSON:
            return Refused(Verdict.UNSUPPORTED, "JSON is read only where it is a seed")
        return reader(capture, rules)

    return read


def no_documents(capture: Capture, rules: Rules) -> Refused:
    return Refused(Verdict.UNSUPPORTED, "not a page but a document, and crawl.documents is off")


class IsolatedReader:
    """A `DocumentReader` that starts a process for each document."""

    def __init__(self, ocr_pages: int, seconds: float = MAX_SECONDS) -> None:
        self._ocr_pages, self._seconds = ocr_pages, seconds
        self._recent: dict[bytes, Content | Refused] = {}

    def __call__(self, capture: Capture, rules: Rules) -> Content | Refused:
        form = format_of(capture.body, capture.content_type, capture.url)
        if form in (Format.CSV, Format.JSON) and len(capture.body) < _SMALL:
            return read_document(capture, rules)
        cpu_seconds = PAGE_SECONDS if form is Format.PDF else FILE_SECONDS
        file = (capture.url, capture.body, capture.content_type)
        order = Order(*file, rules, self._ocr_pages, MAX_MEMORY, cpu_seconds, os.getpid())
        packed = msgpack.encode(order)
        key = xxh3_128_digest(packed)
        if (found := self._recent.get(key)) is None:
            found = self._run(packed, cpu_seconds)
            # A refusal may be the machine's fault, and is not to outlast it.
            if isinstance(found, Content):
                self._recent = dict([*self._recent.items(), (key, found)][-_REMEMBERED:])
        return found

    def _run(self, order: bytes, cpu_seconds: float) -> Content | Refused:
        with subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # Threads would only compete with the other workers, and each reserves memory.
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_THREAD_LIMIT": "1"},
            start_new_session=True,
        ) as child:
            try:
                answer, complaint = child.communicate(order, self._seconds)
            except subprocess.TimeoutExpired:
                reason = f"reading the file took over {self._seconds:g} seconds, which is the limit"
                return Refused(Verdict.TOO_COMPLEX, reason)
            finally:
                # The group holds Tesseract too.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)
        if child.returncode == 0:
            return msgpack.decode(answer, type=Content | Refused)
        if child.returncode == -signal.SIGPROF:
            reason = f"a part of the file took over {cpu_seconds:g} seconds, which is the limit"
            return Refused(Verdict.TOO_COMPLEX, reason)
        last_line = complaint.decode(errors="replace").strip().rpartition("\n")[2][:200]
        cause = signal.strsignal(-child.returncode) if child.returncode < 0 else ascii(last_line)
        return Refused(Verdict.BROKEN, f"the file's reader crashed: {cause}")
