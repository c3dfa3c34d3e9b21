"""Hosts and URLs as people read them. What is shown still names the same page when pasted back."""

import re
import unicodedata
from urllib.parse import unquote

_AUTHORITY = re.compile(r"(?:[a-z][a-z0-9+.-]*://)?[^/?#]*", re.IGNORECASE)
_PUNYCODE = re.compile(r"(?<![\w-])xn--([a-z0-9-]{1,59})(?![\w-])")
_ESCAPED_TEXT = re.compile("(?:%[89A-Fa-f][0-9A-Fa-f])+")
_HALF_SPACE = "\N{ZERO WIDTH NON-JOINER}"  # part of Persian spelling
# Their letters pass for each other's, so a name that mixes them may be posing as another.
_LOOK_ALIKE_SCRIPTS = {"LATIN", "CYRILLIC", "GREEK"}


def display_host(host: str) -> str:
    return _PUNYCODE.sub(_label, host)


def display_url(url: str) -> str:
    """Escapes stay where they stand for ASCII, for something unseen, or for bytes not in UTF-8."""
    authority = _AUTHORITY.match(url)
    end = authority.end() if authority else 0
    return display_host(url[:end]) + _ESCAPED_TEXT.sub(_unescaped, url[end:])


def _label(found: re.Match[str]) -> str:
    try:
        label = found[1].encode().decode("punycode")
    except UnicodeError:
        return found[0]
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in label}
    posing = label.isascii() or len(scripts & _LOOK_ALIKE_SCRIPTS) > 1
    return label if _is_visible(label) and not posing else found[0]


def _unescaped(run: re.Match[str]) -> str:
    text = unquote(run[0])
    return text if _is_visible(text) else run[0]


def _is_visible(text: str) -> bool:
    return text.replace(_HALF_SPACE, "").isprintable() and "\N{REPLACEMENT CHARACTER}" not in text
