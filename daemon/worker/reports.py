"""A report as it crosses the farm."""

from ..store.packing import pack, unpack
from .messages import Report


def pack_report(report: Report) -> bytes:
    return pack(report)


def unpack_report(payload: bytes) -> Report:
    return unpack(payload, Report)
