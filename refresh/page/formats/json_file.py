"""A JSON file: a record a passage, and each other value one of its own, after its path."""

import html
import json
import re
from collections.abc import Iterator

from ..findings import Block, BlockType, Verdict
from ..text.cells import join_cells
from .file_text import FileText, Part, Unreadable, within_limits

MAX_DEPTH = 100

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\S*")
_BREAK = re.compile(r"\n|<br\s*/?>|</(?:p|div|li|tr|h[1-6])>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9]*(?:\s[^<>]*)?/?>")
_LONGEST_FIELD, _LONGEST_ERROR = 200, 2000
_LONGEST_ROW = 50

# Numbers stay as they were written.
Value = dict[str, "Value"] | list["Value"] | str | bool | None


def read_json(text: str) -> FileText:
    try:
        value = json.loads(text, parse_int=str, parse_float=str, parse_constant=str, strict=False)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise Unreadable(Verdict.BROKEN, f"the JSON is broken at {where}: {error.msg}") from None
    except RecursionError:
        raise _too_deep() from None
    if isinstance(value, dict) and len(text) < _LONGEST_ERROR and _reports_failure(value):
        raise Unreadable(Verdict.BROKEN, f"the JSON reports an error: {text[:100]!r}")
    title = value.get("title") if isinstance(value, dict) else None
    parts = within_limits(_parts(value, (), False, 0))
    return FileText(parts, title if isinstance(title, str) else None)


def _reports_failure(answer: dict[str, Value]) -> bool:
    """Many APIs do so with the status 200."""
    errors = (answer.get("error"), answer.get("errors"))
    has_error = any(error and error != "0" for error in errors)
    return has_error or answer.get("success") is False or answer.get("status") in ("error", "fail")


def _too_deep() -> Unreadable:
    return Unreadable(Verdict.TOO_COMPLEX, f"the JSON is nested over {MAX_DEPTH} deep")


def _parts(value: Value, path: tuple[str, ...], is_listed: bool, depth: int) -> Iterator[Part]:
    """No passage holds its place in a list, so a new record leaves the others as they were."""
    if depth > MAX_DEPTH:
        raise _too_deep()
    if isinstance(value, list):
        if 0 < len(value) <= _LONGEST_ROW and depth and all(map(_is_short, value)):
            label = f"{'.'.join(path)}: " if path and not is_listed else ""
            yield Part(label + join_cells(map(_text, value)), Block(BlockType.LIST_ITEM, 1))
            return
        for item in value:
            yield from _parts(item, path, True, depth + 1)
    elif isinstance(value, dict):
        # The order of an object's keys means nothing, and some servers shuffle it.
        fields = sorted(_flattened(value, (), depth) if is_listed else _top(value))
        row = [(key, item) for key, item in fields if is_listed and _is_short(item)]
        if row:
            cells = (f"{'.'.join(key)}: {_text(item)}" for key, item in row)
            yield Part(join_cells(cells), Block(BlockType.LIST_ITEM, 1))
        for key, item in fields:
            if not (is_listed and _is_short(item)):
                yield from _parts(item, key if is_listed else (*path, *key), False, depth + 1)
    else:
        label, lines = ".".join(path), filter(str.strip, map(_text, _BREAK.split(_text_of(value))))
        # Outside the records, a time to the second is that of the response.
        is_noise = not is_listed and bool(_MOMENT.fullmatch(_text_of(value)))
        for index, line in enumerate(lines):
            yield Part(f"{label}: {line}" if label and not index else line, is_noise=is_noise)


def _top(record: dict[str, Value]) -> Iterator[tuple[tuple[str, ...], Value]]:
    return (((key,), item) for key, item in record.items())


def _flattened(
    record: dict[str, Value], path: tuple[str, ...], depth: int
) -> Iterator[tuple[tuple[str, ...], Value]]:
    if depth > MAX_DEPTH:
        raise _too_deep()
    for key, item in record.items():
        if isinstance(item, dict):
            yield from _flattened(item, (*path, key), depth + 1)
        else:
            yield (*path, key), item


def _is_short(value: Value) -> bool:
    return not isinstance(value, dict | list) and len(_text_of(value)) <= _LONGEST_FIELD


def _text_of(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _text(value: Value) -> str:
    """Content systems put HTML in their strings."""
    text = _text_of(value)
    return html.unescape(_TAG.sub("", _BREAK.sub(" ", text))) if _TAG.search(text) else text
