import gzip
import json
import sys

import pytest

from refreshd.daemon.cli.main import main
from tests.refresh.schedule.sites import START, every, lines_of, page
from tests.shared import SHARED, needs_shared

PAGES = [page("https://a.example/", every(1, 40), 0.1, scrolls=True), page("https://a.example/عن")]
LINES = lines_of(PAGES, 40)
SECONDS = ("--set", "refresh.min_interval=1s", "--set", "refresh.max_interval=20s")
BUDGET = ("--fetches-per-day", "43200")


class Alike:
    def worth(self, history, curve):
        return curve.waits * 7


class Raising:
    def worth(self, history, curve):
        raise KeyError("rate")


@pytest.fixture
def simulate(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, in a folder that holds trace.jsonl."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trace.jsonl").write_bytes(b"".join(LINES))
    (tmp_path / "config.toml").touch()

    def run(*arguments, status=0):
        words = ["refreshd", "--config", "config.toml", "simulate", *map(str, arguments)]
        monkeypatch.setattr(sys, "argv", words)
        with pytest.raises(SystemExit) as exit:
            main()
        written = capsys.readouterr()
        assert exit.value.code == status, written.err
        return written

    return run


def results(written):
    return [json.loads(line) for line in written.out.splitlines()]


def test_the_visits_file_holds_the_fetches_that_are_reported(simulate, tmp_path):
    (run,) = results(simulate("trace.jsonl", *SECONDS, *BUDGET, "--json", "--visits", "v.jsonl"))
    visits = [json.loads(line) for line in (tmp_path / "v.jsonl").read_bytes().splitlines()]
    assert run["fetches"] == len(visits) == pytest.approx(20, abs=1)
    assert (run["policy"], run["pages"]) == ("curve", 2)
    assert 0 < run["staleness"] < 0.2 and 0 < run["state_bytes"] <= 1024
    assert {visit["url"] for visit in visits} == {lines[0]["url"] for lines in PAGES}
    times = [visit["time"] for visit in visits]
    assert times == sorted(times) and times[0] == START
    assert not (tmp_path / "refreshd-data").exists()


def test_policy_and_budget_come_from_the_settings_unless_given(simulate):
    own = ("--set", f"refresh.policy={__name__}:Alike", "--set", "refresh.fetches_per_day=43200")
    (mine,) = results(simulate("trace.jsonl", *SECONDS, *own, "--json"))
    (uniform,) = results(simulate("trace.jsonl", *SECONDS, *own, "--json", "--policy", "uniform"))
    assert (mine["policy"], uniform["policy"]) == (f"{__name__}:Alike", "uniform")
    assert mine["budget"] == 43200
    assert mine["staleness"] == pytest.approx(uniform["staleness"], rel=0.1)


def test_policies_are_compared_over_budgets_in_a_table_and_a_plot(simulate, tmp_path):
    pytest.importorskip("matplotlib")
    budgets = (*BUDGET, "--fetches-per-day", "20000")
    table = simulate("trace.jsonl", *SECONDS, *budgets, "--compare", "--plot", "p.svg").out
    policies = ["curve", "bound", "poisson", "adaptive", "uniform"]
    rows = [line.split()[:2] for line in table.splitlines()[2:]]
    assert rows == [[policy, budget] for policy in policies for budget in ("20,000", "43,200")]
    assert all(f">{policy}<" in (tmp_path / "p.svg").read_text() for policy in policies)


def test_gzip_is_known_by_its_bytes_and_a_broken_line_is_named(simulate, tmp_path):
    (tmp_path / "packed").write_bytes(gzip.compress(b"".join([LINES[0], b"oops\n", *LINES[1:]])))
    plain, packed = (simulate(name, *SECONDS, *BUDGET) for name in ("trace.jsonl", "packed"))
    assert packed.out == plain.out
    assert packed.err.startswith("refreshd: packed: line 2: ") and packed.err.count("\n") == 1


def test_a_trace_cut_off_is_replayed_as_far_as_it_goes(simulate, tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"".join(LINES))[:-100])
    written = simulate("cut.gz", *SECONDS, *BUDGET, "--json")
    assert "cut off" in written.err
    assert results(written)[0]["fetches"] > 5


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["absent"], 2, "cannot read absent"),
        (["config.toml"], 1, "it is empty"),
        (["trace.jsonl", "--policy", "curvy"], 2, "unknown policy 'curvy'"),
        (["trace.jsonl", "--policy", f"{__name__}:Raising"], 1, "KeyError"),
        (["trace.jsonl", "--fetches-per-day", "0"], 2, "above 0"),
        (["trace.jsonl", "--fetches-per-day", "nan"], 2, "must be a number"),
        (["trace.jsonl", "--compare", "--visits", "v"], 2, "one policy and one budget"),
        (["trace.jsonl", "--visits", "trace.jsonl"], 2, "it is the trace"),
        (["trace.jsonl", "--visits", "absent/v"], 2, "no folder absent"),
        (["trace.jsonl", "--plot", "p.doc"], 2, "must end in"),
    ],
)
def test_a_wrong_call_gets_one_line(simulate, arguments, status, cause):
    written = simulate(*arguments, status=status)
    assert cause in written.err and written.err.count("\n") == 1 and not written.out


@needs_shared
def test_a_real_feed_is_replayed_from_its_text(simulate, tmp_path):
    with gzip.open(SHARED / "traces" / "arabic-news.jsonl.gz") as lines:
        (tmp_path / "news").write_bytes(b"".join(lines.readlines()[:120]))
    budgets = ("--fetches-per-day", 4, "--fetches-per-day", 16)
    tight, loose = results(simulate("news", *budgets, "--json"))
    assert 0 < loose["staleness"] < tight["staleness"] / 2
