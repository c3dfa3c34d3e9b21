"""A PDF's pages through Tesseract."""

import math
import subprocess
from functools import cached_property
from typing import Any

from ...refresh.page.findings import Verdict
from ...refresh.page.formats.file_text import NoOcr, Unreadable

# As exact as 300 on print and on scans, in two thirds of the time.
_DOTS_PER_INCH, _POINTS_PER_INCH = 200, 72
_MOST_PIXELS = 20_000_000
_PAGE_SECONDS = 180


class Tesseract:
    def __init__(self, pdf: bytes, most_pages: int) -> None:
        self._body, self._most_pages, self._done = pdf, most_pages, 0

    def recognise(self, page: int) -> str:
        if not self._most_pages:
            raise NoOcr("OCR is off (crawl.ocr_pages = 0)")
        if "ara" not in self._languages:
            raise NoOcr(
                "OCR needs Tesseract's Arabic model (apt install tesseract-ocr tesseract-ocr-ara)"
            )
        if self._done >= self._most_pages:
            raise NoOcr(f"OCR stops after {self._most_pages:,} pages (crawl.ocr_pages)")
        self._done += 1
        image, dots_per_inch = self._image(page)
        options = ["-l", "ara", "--dpi", str(dots_per_inch), "-c", "tessedit_create_tsv=1"]
        try:
            return subprocess.run(
                ["tesseract", "stdin", "stdout", *options],
                input=image,
                capture_output=True,
                timeout=_PAGE_SECONDS,
                check=True,
            ).stdout.decode(errors="replace")
        except (OSError, subprocess.SubprocessError) as error:
            # It may work next time, so the rest of the file must not pass for all of it.
            late = isinstance(error, subprocess.TimeoutExpired)
            what = f"took over {_PAGE_SECONDS} seconds" if late else "failed"
            raise Unreadable(Verdict.NEEDS_OCR, f"Tesseract {what} on page {page}") from None

    @cached_property
    def _languages(self) -> list[str]:
        try:
            listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True)
        except OSError:
            return []
        return listing.stdout.decode(errors="replace").split()

    @cached_property
    def _pdf(self) -> Any:
        import pypdfium2

        return pypdfium2.PdfDocument(self._body)

    def _image(self, number: int) -> tuple[bytes, int]:
        """The page in greys, as a PGM file, and its resolution."""
        page = self._pdf[number - 1]
        area = page.get_width() * page.get_height()
        scale = min(_DOTS_PER_INCH / _POINTS_PER_INCH, math.sqrt(_MOST_PIXELS / area))
        pixels = page.render(scale=scale, grayscale=True).to_numpy()
        page.close()
        header = f"P5 {pixels.shape[1]} {pixels.shape[0]} 255\n".encode()
        return header + pixels.tobytes(), max(round(scale * _POINTS_PER_INCH), 70)
