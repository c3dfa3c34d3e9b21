"""Quick measures of a page's HTML, taken without parsing it. Every pattern runs in linear time."""

import re

from xxhash import xxh3_64_intdigest

from ...refresh.page.change.visible import visible_digest

# Bytes of text outside links: about 150 words of Arabic.
THIN = 1500


def _elements(names: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"<(%b)(?=[\s>]).*?(?:</\1\s*>|\Z)" % names, re.IGNORECASE | re.DOTALL)


def _passing(names: bytes, inner: bytes = b"") -> bytes:
    """What follows the `<` of any of these elements, to its end. `inner` ones may hold its tag."""
    return b"|".join(
        rb"%b(?=[\s>])[^<]*+(?:<(?:%b(?!/%b\s*+>))[^<]*+)*+" % (name, inner and inner + b"|", name)
        for name in names.split(b"|")
    )


_UNSEEN_NAMES = b"script|style|noscript|template|title|svg"
_UNSEEN = _elements(_UNSEEN_NAMES)
# The next run of text that is seen, and is in no link, menu or footer.
_OWN_TEXT = re.compile(
    rb"(?:\s*+<(?:(?=[afnst])(?:%b|%b)|[^>]*+>?))*+([^<]*+)"
    % (_passing(_UNSEEN_NAMES), _passing(b"a|nav|footer", _passing(b"script"))),
    re.IGNORECASE,
)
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
    size = 0
    for run in _OWN_TEXT.finditer(html):
        if (size := size + len(_NOT_TEXT.sub(b"", run[1]))) >= THIN:
            return False
    return has_scripts(html)


def looks_unfilled(html: bytes) -> bool:
    return is_thin(html) and _UNFILLED.search(_UNSEEN.sub(b"", html)) is not None


def shell_digest(url: str, html: bytes) -> int:
    """Of what the shell says, and of its scripts."""
    scripts = b"".join(_NONCE.sub(b"", found[0]) for found in _SCRIPT.finditer(html))
    return visible_digest(html) ^ xxh3_64_intdigest(url.encode() + scripts)
