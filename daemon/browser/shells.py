"""Quick measures of a page's HTML, taken without parsing it. Every pattern runs in linear time."""

import re

from xxhash import xxh3_64_intdigest

from ...refresh.page.change.visible import visible_digest

# Bytes of text outside links: about 150 words of Arabic.
THIN = 1500


def _elements(names: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"<(%b)(?=[\s>]).*?(?:</\1\s*>|\Z)" % names, re.IGNORECASE | re.DOTALL)


_UNSEEN = _elements(b"script|style|noscript|template|title|svg")
_AROUND_CONTENT = _elements(b"a|nav|footer")
_SCRIPT = _elements(b"script")
_PLACEHOLDER = rb"\{\{[^{}<>]{1,200}\}\}"
_NOT_TEXT = re.compile(rb"<[^>]*>?|\s+|" + _PLACEHOLDER)
_NONCE = re.compile(rb"""\snonce=["']?[^\s>]*""")
# A place left for scripts to fill: a template's placeholder, or a named element with no content.
_UNFILLED = re.compile(
    _PLACEHOLDER + rb"|<(?:(?:div|section|ul|table|span|p)\s[^<>]{0,200}\bid=|main|article|tbody"
    rb"|app-root|router-view)[^<>]{0,200}>\s*(?:[^<>]{0,60}(?:\.\.\.|\xe2\x80\xa6)\s*)?</",
    re.IGNORECASE,
)


def text_size(html: bytes) -> int:
    return len(_NOT_TEXT.sub(b"", _UNSEEN.sub(b"", html)))


def has_scripts(html: bytes) -> bool:
    return _SCRIPT.search(html) is not None


def is_thin(html: bytes) -> bool:
    """Whether it has scripts, and so little text of its own that they may bring the rest."""
    return has_scripts(html) and text_size(_AROUND_CONTENT.sub(b"", _UNSEEN.sub(b"", html))) < THIN


def looks_unfilled(html: bytes) -> bool:
    return is_thin(html) and _UNFILLED.search(_UNSEEN.sub(b"", html)) is not None


def shell_digest(url: str, html: bytes) -> int:
    """Of what the shell says, and of its scripts."""
    scripts = b"".join(_NONCE.sub(b"", found[0]) for found in _SCRIPT.finditer(html))
    return visible_digest(html) ^ xxh3_64_intdigest(url.encode() + scripts)
