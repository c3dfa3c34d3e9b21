"""Made-up pages, as traces."""

import itertools
import json
import random
from bisect import bisect_left

from refreshd.refresh.schedule.trace import read_trace

START = 1_800_057_600.0  # a midnight, UTC
HOUR, DAY = 3600.0, 86400.0


def every(period, length, offset=0.0):
    return [offset + period * k for k in range(1, int((length - offset) / period) + 1)]


def at_random(period, length, seed):
    chance, times = random.Random(seed), [0.0]
    while (time := times[-1] + chance.expovariate(1 / period)) < length:
        times.append(time)
    return times[1:]


def page(url, updates=(), share=0.0, scrolls=False, born=0.0, size=100):
    """Each update replaces `share` of the page: its oldest part, or always the same part."""
    base = random.Random(url).getrandbits(40) << 20
    fresh = itertools.count(base)
    held = list(itertools.islice(fresh, size))
    lines = [{"url": url, "time": START + born, "add": held, "drop": []}]
    count = round(share * size)
    for time in updates:
        add, drop = list(itertools.islice(fresh, count)), held[:count]
        held = held[count:] + add if scrolls else add + held[count:]
        lines.append({"url": url, "time": START + time, "add": add, "drop": drop})
    return lines


def lines_of(pages, length):
    lines = sorted(itertools.chain(*pages), key=lambda line: line["time"])
    lines.append({"url": lines[0]["url"], "time": START + length, "add": [], "drop": []})
    return [json.dumps(line).encode() + b"\n" for line in lines]


def trace_of(pages, length):
    return read_trace(lines_of(pages, length))


def fast_site(length, counts=(6, 18, 6), period=1.0, share=0.1, restless=0.05):
    """Scrolling pages, static ones, and ones with a part that differs at every request."""
    scrolling, static, noisy = map(range, counts)
    return trace_of(
        [
            *(page(f"scroll/{n}", every(period, length, n / 17), share, True) for n in scrolling),
            *(page(f"static/{n}") for n in static),
            *(page(f"restless/{n}", every(0.2, length), restless) for n in noisy),
        ],
        length,
    )


def mean_visits(outcome, kind):
    counts = [len(times) for url, times in outcome.visits.items() if url.startswith(kind)]
    return sum(counts) / len(counts)


def fullest_window(times, window):
    times = sorted(times)
    return max(bisect_left(times, time + window) - first for first, time in enumerate(times))
