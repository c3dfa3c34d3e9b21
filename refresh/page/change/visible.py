"""A digest of what a page says to readers and robots, in a fifth of the time of a parse."""

import re

from xxhash import xxh3_64_intdigest


def _raw_text(tag: bytes) -> bytes:
    """An element in which nothing is markup, up to its end tag."""
    return rb"(?i:%b)(?=[\s>])(?![^<>]*/>)[^<]*(?:<(?!/(?i:%b))[^<]*){0,5000}" % (tag, tag)


# Every branch that starts also matches, so the scan is linear. Repeats are bounded, as each costs
# the engine memory.
_REST_OF_TAG = rb"""[^>=]*+(?:=\s*+(?:"[^"]*+"|'[^']*+'|)[^>=]*+){0,100}+>?"""
_COMMENT = rb"!--[^>]*(?:(?<!--)(?<!--!)>[^>]*){0,5000}>?"
# Tags that give a link, a field such as the author or the main image, or a cell's column.
_TELLING = (
    rb"a\s|img\s|t[dh](?=[\s>])|time\s|area\s|base\s|i?frame\s|link\s[^<>]*(?:alternate|licen)"
    rb"|meta\s[^<>]*(?:robots|refresh|:title|:image|author|publish|date|tdm-|licen)"
)
_LINKED_DATA = rb"[^<>]*ld\+json"
# The commonest tags come first, as they are most often written, which spares them the slower tests.
_LINK = rb'a (?:href="[^"]*+">|%b)' % _REST_OF_TAG
_KEPT = b"|".join(
    [_LINK, _raw_text(b"title"), _raw_text(b"script"), rb"(?i:%b)%b" % (_TELLING, _REST_OF_TAG)]
)
_SILENT = b"|".join(
    [
        rb"/[a-z0-9]++>",
        rb'(?:div|li|span|ul|p|i|path)(?:>| class="[^"]*+">| %b)' % _REST_OF_TAG,
        _COMMENT,
        rb"(?=[sS])(?!%b)%b" % (_LINKED_DATA, _raw_text(b"script")),
        *map(_raw_text, (b"style", b"textarea")),
        rb"(?!(?i:%b|title[\s>]|script%b))[a-zA-Z/]%b" % (_TELLING, _LINKED_DATA, _REST_OF_TAG),
    ]
)
_SKIPPED = rb"(?!a )(?:%b)\s*+" % _SILENT
_MARKUP = re.compile(rb"<(?:%b(?:<%b){0,100}+|(%b))" % (_SKIPPED, _SKIPPED, _KEPT))
_MOST_TAGS = 200_000
# A sign that keeps an element from view, and the first text after it. Each pattern starts with a
# literal, which the engine finds quickly.
_NEXT_TEXT = (
    rb"(?=[^<>]{0,300}+>(?:\s{0,200}+<(?!script)[^<>]{0,300}+>){0,10}+\s{0,200}+([^<]{0,40}))"
)
_HIDDEN = [
    re.compile(rb"hidden(?<=[\s:]hidden)" + _NEXT_TEXT),
    re.compile(rb"none(?:(?<=y:none)|(?<=[y ]: none)|(?<= :none))" + _NEXT_TEXT),
]


def visible_digest(body: bytes) -> int:
    """Equal for two bodies that differ only in scripts, styles, comments and idle attributes."""
    pieces = filter(None, _MARKUP.split(body, _MOST_TAGS))
    lowered = body.lower()
    hidden = b"\0".join(text for sign in _HIDDEN for text in sign.findall(lowered))
    return xxh3_64_intdigest(b"\0".join(pieces).rstrip(b"\0 \r\n"), xxh3_64_intdigest(hidden))
