"""A report as it crosses the farm. A page's passages go only in the form that will be stored."""

from collections.abc import Callable

from msgspec.structs import replace

from ..store.packing import pack, unpack
from .messages import Report, Result, Seen, Text


def pack_report(report: Report) -> bytes:
    return pack(_with_passages(report, lambda _: ()))


def unpack_report(payload: bytes) -> Report:
    report = unpack(payload, Report)
    return _with_passages(report, lambda text: tuple(unpack(text.packed, list[str])))


def _with_passages(report: Report, passages: Callable[[Text], tuple[str, ...]]) -> Report:
    def changed(result: Result) -> Result:
        seen = result.outcome
        if not (isinstance(seen, Seen) and seen.text and seen.text.packed):
            return result
        text = replace(seen.text, passages=passages(seen.text))
        return replace(result, outcome=replace(seen, text=text))

    return replace(report, results=list(map(changed, report.results)))
