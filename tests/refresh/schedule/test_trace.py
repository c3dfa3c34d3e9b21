import json

import pytest

from refreshd.refresh.schedule.trace import read_trace
from tests.refresh.schedule.sites import START, every, lines_of, page

GOOD = lines_of([page("a", every(10, 300), 0.1)], 300)
NEWS = "أعلنت البلدية عن إغلاق الجسر القديم أمام السيارات لمدة {} أيام بسبب أعمال الصيانة"


def line(**fields):
    return json.dumps({"url": "a", "time": START + 45, **fields}).encode()


def texts(*versions, reduction="asr"):
    lines = [line(time=START + n, text=text) for n, text in enumerate(versions)]
    return read_trace(lines, reduction).pages[0].versions


@pytest.mark.parametrize(
    "broken",
    [
        b"{",
        b"[]",
        b'{"url": "\xff", "time": 1, "add": []}',
        b"[" * 100_000,
        line(),
        line(url="", add=[1]),
        line(add=["x"]),
        line(text="text among ids"),
        line(time="noon", add=[1]),
        line(time=float("nan"), add=[1]),
        line(time=START * 1000, add=[1]),
        line(time=START + 1e6, add=[1]),
        line(time=5, add=[1]),
    ],
    ids=lambda broken: repr(broken[-28:]),
)
def test_a_broken_line_is_named_and_costs_only_itself(broken):
    trace, clean = read_trace([*GOOD[:5], broken, *GOOD[5:]]), read_trace(GOOD)
    assert [problem[:7] for problem in trace.problems] == ["line 6:"]
    assert [each.times for each in trace.pages] == [each.times for each in clean.pages]


def test_a_wild_time_at_either_end_does_not_stretch_the_trace():
    trace = read_trace([line(url="b", time=0, add=[1]), *GOOD, line(time=START * 9, add=[1])])
    assert (trace.start, trace.end, len(trace.problems)) == (START, START + 300, 2)


def test_a_trace_sorted_by_page_is_put_in_order():
    trace = read_trace([*GOOD, *lines_of([page("b", every(10, 300), 0.1)], 300)])
    assert [len(each.times) for each in trace.pages] == [len(GOOD)] * 2
    assert "was sorted" in trace.problems[0]


def test_a_byte_order_mark_blank_lines_and_crlf_are_no_fault():
    trace = read_trace([b"\xef\xbb\xbf" + GOOD[0], b"\r\n", GOOD[1].rstrip() + b"\r\n"])
    assert (len(trace.pages[0].times), trace.problems) == (2, ())


def test_staleness_is_the_exact_integral():
    lines = [
        line(time=0, add=[1, 2, 3]),
        line(time=10, add=[4]),
        line(time=30, drop=[1, 2, 3, 4], add=[-5, 2**70]),
    ]
    (traced,) = read_trace(lines).pages
    assert traced.stale_seconds([2], 40) == 2 + 20 * 0.25 + 10
    assert traced.stale_seconds([0, 10, 30], 40) == 0


def test_text_is_compared_as_the_crawler_compares_it():
    first, noisy, edited = texts(
        f"{NEWS.format(3)}\nمنذ 5 دقائق",
        f"{NEWS.format('٣').replace('أعلنت', 'اعلنت')}\nمنذ ساعتين",
        f"{NEWS.format(30)}\nمنذ ساعتين",
    )
    assert first.digest == noisy.digest != edited.digest


def test_the_reduction_shapes_the_sketch_but_not_the_measure():
    (reduced,), (whole,) = texts(NEWS.format(3)), texts(NEWS.format(3), reduction="none")
    assert len(reduced.reduced) < len(whole.reduced)
    assert set(reduced.shingles) == set(whole.shingles)
