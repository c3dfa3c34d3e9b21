"""A folder with a Markdown file for each page.

A file's front matter ends with a checksum of its name and all else in it. Only a file whose
checksum holds is ever replaced or removed, so one that the user made, edited or renamed is safe.
"""

import os
import re
import unicodedata
from collections.abc import Container, Iterable
from pathlib import Path
from urllib.parse import unquote

from xxhash import xxh3_64_hexdigest

from ...refresh.page.markdown import to_markdown
from ..atomic import replacing
from ..errors import RefreshdError, UsageError
from ..reading.json_lines import json_line
from ..reading.records import ExportedPage

# None that a mere visit changes, so that a file is written again only when its page differs.
_FRONT_MATTER = (
    *("id", "url", "host", "title", "language", "kind", "media_type", "published", "modified"),
    *("author", "section", "tags", "description", "image", "licence", "opt_outs", "version"),
    *("changed_at", "duplicate_of", "store_id"),
)
# But for these, what `json_line` writes is YAML too.
_NOT_IN_YAML = re.compile("[\ufeff\ufffe\uffff]")
_CHECKSUM = re.compile(rb'^checksum: "([0-9a-f]{16})"\n', re.M)
_NAME = re.compile(r"[\w.-]+-([0-9]+)\.md")
_EXTENSION = re.compile(r"\.(?:[sx]?html?|php|aspx?|jsp)(?=\?|$)")
# File systems allow 255.
_MOST_BYTES = 150


def write_markdown(
    pages: Iterable[ExportedPage], folder: Path, spared: Container[int]
) -> list[str]:
    """Returns the names that the user's own files stood in the way of.

    Once all are written, files of other pages are removed, but for those whose ids are `spared`.
    """
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file; Markdown goes into a folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        current, blocked = set(), []
        for page in pages:
            current.add(name := file_name(page))
            if not _put(folder / name, _content(name, page)):
                blocked.append(name)
        with os.scandir(folder) as entries:
            for entry in entries:
                named = None if entry.name in current else _NAME.fullmatch(entry.name)
                if named and int(named[1]) not in spared and _as_exported(Path(entry)):
                    os.unlink(entry)
    except OSError as error:
        raise RefreshdError(f"cannot write to {folder}: {error.strerror or error}") from error
    return blocked


def file_name(page: ExportedPage) -> str:
    """The host, the words of the URL and the id. A title would change too often."""
    target = "".join(page.url.split("/", 3)[3:])
    letters = unicodedata.normalize("NFKC", unquote(_EXTENSION.sub("", target))).lower()
    unmarked = "".join(char for char in letters if not unicodedata.combining(char))
    words = [*re.findall(r"[a-z0-9][a-z0-9.]*", page.host), *re.findall(r"[^\W_]+", unmarked)]
    stem = "-".join(words).encode()[:_MOST_BYTES].decode(errors="ignore").rstrip("-")
    return f"{stem}-{page.id}.md"


def _content(name: str, page: ExportedPage) -> bytes:
    values = ((key, getattr(page, key)) for key in _FRONT_MATTER)
    fields = "".join(f"{key}: {json_line(value)}\n" for key, value in values)
    head = "---\n" + _NOT_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):x}", fields)
    rest = "---\n\n" + to_markdown(page.title, page.text.split("\n"), page.blocks)
    return f'{head}checksum: "{_checksum(name, (head + rest).encode())}"\n{rest}'.encode()


def _checksum(name: str, content: bytes) -> str:
    return xxh3_64_hexdigest(name.encode() + content)


def _as_exported(path: Path) -> bytes | None:
    """The file's content, if it is as an export wrote it."""
    if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
        return None
    content = path.read_bytes()
    found = _CHECKSUM.search(content)
    if found and found[1].decode() == _checksum(path.name, _CHECKSUM.sub(b"", content, count=1)):
        return content
    return None


def _put(path: Path, content: bytes) -> bool:
    old = _as_exported(path)
    if old is None and os.path.lexists(path):
        return False
    if old != content:
        with replacing(path) as file:
            file.write(content)
    return True
