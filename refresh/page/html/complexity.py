"""Refusing markup that would take the parser minutes or gigabytes, before it is parsed.

The HTML parsing algorithm is quadratic in nesting depth and in one tag's attributes, and it
copies every unclosed formatting tag into every later paragraph.
"""

import re
from collections import Counter

MAX_TAGS = 200_000
MAX_ROWS = 25_000
MAX_DEPTH = 5_000
MAX_ATTRIBUTES = 1_000
MAX_COPIES = 1_000_000

# Below these sizes the worst case costs a fraction of a second, so ordinary pages go unscanned.
_FEW_TAGS = 12_000
_FEW_BYTES = 200_000

_FORMATTING = b"b big code em font i nobr s small strike strong tt u".split()
_FORMATTING_TAG = re.compile(rb"<(?i:(?=[bcefinstu])(?:%b))[\s/][^<>]*" % b"|".join(_FORMATTING))
_ROW = re.compile(rb"<tr[\s>]", re.IGNORECASE)
_TAG_NAME = re.compile(rb"<(/?[a-z][^\s/<>]*)")
_CROWDED_TAG = re.compile(
    rb"""<[a-zA-Z][^\s/<>]*+(?:[\s/]*+[^\s/<>=]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+){%d}"""
    % MAX_ATTRIBUTES
)
_LONG_GAP = 16_384
# Void elements, and those that the next of their kind closes.
_NEVER_NESTED = frozenset(
    b"a area base body br col dd dt embed head hr html img input li link meta option p param path "
    b"source tbody td th tr track use wbr".split()
)
_COMMENT_OR_TAG = re.compile(
    rb"<!--(?:-?>|.*?(?:--!?>|\Z))|<[!?][^>]*+"
    rb"""|<(/?[a-zA-Z][^\s/>]*+)(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^>])*+""",
    re.DOTALL,
)
_END_OF_RAW_TEXT = {
    name: re.compile(rb"</%b[\s/>]|\Z" % name, re.IGNORECASE)
    for name in b"script style textarea title xmp iframe noembed noframes".split()
}
# In these, the elements above may hold tags like any other.
_FOREIGN = (b"svg", b"math", b"select", b"frameset")


def excess(html: bytes) -> str | None:
    """Why this UTF-8 markup is not to be parsed, if there is a reason."""
    # A script's `a<b` costs the parser nothing, but telling it from a tag costs us a scan.
    return _excess(html) and _excess(_without_raw_text(html))


def _without_raw_text(html: bytes) -> bytes:
    """Less the text of scripts, styles, comments and the like, in which nothing is a tag."""
    kept: list[bytes] = []
    foreign: Counter[bytes] = Counter()
    start = position = 0
    for _ in range(MAX_TAGS):
        if (found := _COMMENT_OR_TAG.search(html, position)) is None:
            break
        name, position = (found[1] or b"").lower(), found.end()
        if name in _FOREIGN:
            foreign[name] += 1
        elif name.startswith(b"/") and foreign[name[1:]]:
            foreign[name[1:]] -= 1
        elif foreign.total():
            continue
        elif found[0].startswith(b"<!--"):
            kept.append(html[start : found.start()] + b"<!>")
            start = position
        elif name in _END_OF_RAW_TEXT:
            closing = _END_OF_RAW_TEXT[name].search(html, position)
            end = closing.start() if closing else len(html)
            if name == b"script" and _may_run_on(html[position:end]):
                break
            kept.append(html[start : position + 1])
            start = position = end
    return b"".join([*kept, html[start:]])


def _may_run_on(script: bytes) -> bool:
    """After `<!--` and `<script`, the next `</script>` does not end a script."""
    escaped = script.rpartition(b"-->")[2].partition(b"<!--")[2]
    return b"<script" in escaped.lower()


def _excess(html: bytes) -> str | None:
    tags = html.count(b"<")
    if tags > MAX_TAGS:
        return f"the page has {tags:,} tags; the limit is {MAX_TAGS:,}"
    if tags > MAX_ROWS and (rows := len(_ROW.findall(html))) > MAX_ROWS:
        return f"the page has {rows:,} table rows; the limit is {MAX_ROWS:,}"
    if len(html) > _FEW_BYTES and _has_crowded_tag(html):
        return f"a tag has over {MAX_ATTRIBUTES:,} attributes"
    # The parser keeps at most three alike, so only distinct formatting tags multiply.
    distinct = len(set(_FORMATTING_TAG.findall(html))) if tags * tags > 4 * MAX_COPIES else 0
    if tags <= _FEW_TAGS and distinct * tags <= MAX_COPIES * 4:
        return None
    depth, unclosed = _nesting(html)
    if depth > MAX_DEPTH:
        return f"the page is nested over {MAX_DEPTH:,} deep"
    if min(distinct, unclosed) * tags > MAX_COPIES * 4:
        return f"the page leaves {unclosed:,} formatting tags unclosed"
    return None


def _has_crowded_tag(html: bytes) -> bool:
    """Only a tag that spans a long stretch without `<` is worth the count."""
    for position in range(0, len(html), _LONG_GAP):
        if html.find(b"<", position, position + _LONG_GAP) < 0:
            start = html.rfind(b"<", max(0, position - _LONG_GAP), position)
            if start >= 0 and _CROWDED_TAG.match(html, start):
                return True
    return False


def _nesting(html: bytes) -> tuple[int, int]:
    """Estimates of the greatest depth, and of the most formatting tags open at once."""
    formatting = frozenset(_FORMATTING)
    open_now: Counter[bytes] = Counter()
    depth = deepest = unclosed = most_unclosed = 0
    for name in _TAG_NAME.findall(html.lower()):
        if name[0] != ord("/"):
            if name in _NEVER_NESTED:
                continue
            open_now[name] += 1
            depth += 1
            if depth > deepest:
                deepest = depth
            if name in formatting:
                unclosed += 1
                most_unclosed = max(most_unclosed, unclosed)
        elif open_now.get(name := name[1:]):
            open_now[name] -= 1
            depth -= 1
            unclosed -= name in formatting
    return deepest, most_unclosed
