"""The files of a simulation: the trace that goes in, and the visits that come out."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...refresh.arabic.reduction import Reduction
from ...refresh.schedule.trace import Trace, read_trace
from ..errors import RefreshdError, UsageError

_GZIP = b"\x1f\x8b"


def load_trace(path: str, reduction: Reduction) -> Trace:
    """A trace with something to replay. Its `problems` name whatever was left out."""
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    damage: list[str] = []
    trace = read_trace(_lines(data, damage), reduction)
    trace = replace(trace, problems=(*trace.problems, *damage))
    if not trace.pages:
        cause = trace.problems[0] if trace.problems else "it is empty"
        raise RefreshdError(f"{path} has no usable line: {cause}")
    if trace.end == trace.start:
        raise RefreshdError(f"{path} spans no time: all its usable lines have the same `time`")
    return trace


def _lines(data: bytes, damage: list[str]) -> Iterator[bytes]:
    stream, count = io.BytesIO(data), 0
    try:
        for line in gzip.GzipFile(fileobj=stream) if data.startswith(_GZIP) else stream:
            count += 1
            yield line
    except (OSError, EOFError, zlib.error) as error:
        damage.append(f"after line {count}: the gzip data is damaged or cut off ({error})")


def title_of(path: str) -> str:
    return Path(path).name.removesuffix(".gz").removesuffix(".jsonl")


def check_writable(path: str, trace: str) -> None:
    """Fail now, not after the replay."""
    if os.path.isdir(path):
        raise UsageError(f"cannot write {path}: it is a folder")
    if not os.path.isdir(folder := os.path.dirname(path) or "."):
        raise UsageError(f"cannot write {path}: there is no folder {folder}")
    if os.path.exists(path) and os.path.exists(trace) and os.path.samefile(path, trace):
        raise UsageError(f"cannot write {path}: it is the trace")


def write_visits(path: str, visits: dict[str, list[float]]) -> None:
    """JSON Lines in time order, gzipped if the name says so."""
    rows = sorted((time, url) for url, times in visits.items() for time in times)
    try:
        with gzip.open(path, "wb") if path.endswith(".gz") else open(path, "wb") as file:
            for time, url in rows:
                file.write(msgspec.json.encode({"url": url, "time": time}) + b"\n")
    except OSError as error:
        raise RefreshdError(f"cannot write {path}: {error.strerror}") from None
