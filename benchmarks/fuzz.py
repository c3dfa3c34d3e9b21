"""Feed our own parsers damaged input, and report what raises, hangs or breaks a promise.

python -m benchmarks.fuzz [TARGET...] [--seconds 10] [--seed 0] [--keep DIR]

For half of the time, input is mutated at random from sound samples. For the rest, a piece of a
sample is repeated, to find work that grows faster than the input does.
Times are CPU times. The exit status is 1 if anything was found.
"""

import argparse
import random
import signal
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from benchmarks.fuzz_targets import TARGETS, Target

TOO_SLOW = 2.0
# Ten times the input may take thirty times as long, and a little for the noise of short times.
SMALL, LARGE, GROWTH, NOISE = 4000, 40_000, 30, 0.1
_SHRINK_SECONDS = 3
_AWKWARD = (
    *(bytes([code]) for code in b"\0\t\n\r \"#$%&'()*+,-./:;<=>?@[\\]{|}\x85\xa0\xd8\xff019eE"),
    *(
        b"-1",
        b"1e999",
        b"nan",
        b"9" * 30,
        b"9" * 5000,
        b"true",
        b"[]",
        b"{}",
        b"\\u0000",
        b"\\ud800",
    ),
    *(b"<!--", b"<![CDATA[", b"&#0;", b"&#xd800;", b"%00", b"%2e", b"//", b"\xed\xa0\x80"),
    *(each.encode() for each in "\ufeff\u200c\u200f\u2028\u0640\u064e\u0654\ufefb\ufdfa٣²İ😀"),
)


class TooSlow(BaseException):
    """Not an Exception, so that no parser's own handling can swallow it."""


def mutate(data: bytes, others: tuple[bytes, ...], chance: random.Random) -> bytes:
    for _ in range(chance.choice((1, 1, 2, 3, 8))):
        start = chance.randint(0, len(data))
        end = start + chance.choice((0, 1, 1, 2, 4, 8, 30, 200))
        piece, other = data[start:end], chance.choice(others)
        anywhere = chance.randint(0, len(other))
        choices = (
            b"",
            chance.choice(_AWKWARD),
            chance.randbytes(2),
            other[anywhere:][:40],
            piece * 3,
        )
        new = chance.choices(choices, (2, 6, 1, 2, 1))[0]
        data = data[:start] + new + (b"" if chance.random() < 0.03 else data[end:])
    return data


def blow_up(sample: bytes, chance: random.Random) -> tuple[bytes, bytes]:
    """A small and a large input, in which the same piece is repeated."""
    # Latin-1 is any bytes as text; UTF-8 is cut only between its characters.
    encoding = "utf-8" if sample.decode(errors="ignore").encode() == sample else "latin-1"
    text = sample.decode(encoding)
    start = chance.randrange(len(text))
    piece = text[start : start + chance.choice((1, 2, 3, chance.randint(4, 60)))].encode(encoding)
    unit = chance.choice((piece, piece, piece + chance.choice(_AWKWARD), chance.choice(_AWKWARD)))
    head, tail = text[:start].encode(encoding), chance.choice((text[start:], "")).encode(encoding)
    small = head + unit * max(SMALL // len(unit), 1) + tail
    return small, head + unit * max(LARGE // len(unit), 1) + tail


def fault(check: Callable[[bytes], None], data: bytes, limit: float = TOO_SLOW) -> str | None:
    """What went wrong and where, in words that are the same for the same fault."""
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, limit)
        try:
            check(data)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except (Exception, TooSlow) as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [
            f for f in frames if "site-packages" not in f.filename and "/lib/" not in f.filename
        ]
        frame = [each for each in ours if each.name != "_interrupt"][-1]
        what = str(error) if isinstance(error, AssertionError) else type(error).__name__
        return f"{what} at {Path(frame.filename).name}:{frame.lineno}"
    return None


def shrink(check: Callable[[bytes], None], data: bytes, found: str) -> bytes:
    until, width = time.process_time() + _SHRINK_SECONDS, len(data) // 2
    while width and time.process_time() < until:
        start = 0
        while start < len(data) and time.process_time() < until:
            shorter = data[:start] + data[start + width :]
            if fault(check, shorter) == found:
                data = shorter
            else:
                start += width
        width //= 2
    return data


def fuzz(target: Target, seconds: float, chance: random.Random) -> tuple[int, dict[str, bytes]]:
    """How many inputs were tried, and a small input for each fault."""
    for sample in target.samples:
        target.check(sample)
    tried, faults, began = 0, {}, time.process_time()
    while (now := time.process_time()) < began + seconds:
        sample, limit = chance.choice(target.samples), TOO_SLOW
        if now < began + seconds / 2:
            data = mutate(sample, target.samples, chance)
        else:
            small, data = blow_up(sample, chance)
            fault(target.check, small)
            limit = min(GROWTH * (time.process_time() - now) + NOISE, TOO_SLOW)
        tried += 1
        if (found := fault(target.check, data, limit)) and found not in faults:
            faults[found] = data
    return tried, {
        found: data if found.startswith(TooSlow.__name__) else shrink(target.check, data, found)
        for found, data in faults.items()
    }


def _interrupt(*_: object) -> None:
    raise TooSlow


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=10, help="for each target")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="save the failing inputs here")
    options = parser.parse_args()
    if unknown := set(options.targets) - TARGETS.keys():
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    signal.signal(signal.SIGVTALRM, _interrupt)
    total = 0
    for name in options.targets or TARGETS:
        tried, faults = fuzz(TARGETS[name], options.seconds, random.Random(f"{options.seed}{name}"))
        print(f"{name}: {tried:,} inputs, {len(faults)} faults", flush=True)
        for number, (found, data) in enumerate(faults.items()):
            print(f"  {found}: {len(data):,} bytes, {data[:160]!r}", flush=True)
            if options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                (options.keep / f"{name}-{number}").write_bytes(data)
        total += len(faults)
    sys.exit(1 if total else 0)


if __name__ == "__main__":
    main()
