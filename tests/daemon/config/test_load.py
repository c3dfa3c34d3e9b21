import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import platformdirs
import pytest

from refreshd.daemon.config.load import load_settings
from refreshd.daemon.errors import UsageError


def test_no_file_is_needed(tmp_path):
    settings = load_settings(None, None, [])
    assert settings.store == str(tmp_path / "refreshd-data")
    assert (settings.crawl.seeds, settings.crawl.scope, settings.web.listen) == ((), "host", None)
    fetch, refresh, farm = settings.fetch, settings.refresh, settings.farm
    assert (fetch.delay, fetch.per_host, fetch.timeout, fetch.max_bytes) == (1, 1, 30, 10**7)
    assert (refresh.policy, refresh.reduction) == ("curve", "asr")
    assert (refresh.min_interval, refresh.max_interval) == (300, 30 * 86400)
    assert (farm.workers, farm.assignment, farm.mode) == ("auto", "dynamic", "exchange")


def test_each_place_for_the_file_wins_over_the_later_ones(tmp_path, monkeypatch):
    user = Path(platformdirs.user_config_dir("refreshd"))
    folders = [tmp_path / "etc", user, tmp_path, tmp_path / "named", tmp_path / "flag"]
    for depth, folder in enumerate(folders):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "config.toml").write_text(f"crawl.max_depth = {depth}")
        if folder.name == "named":
            monkeypatch.setenv("REFRESHD_CONFIG", "named/config.toml")
        settings = load_settings("flag/config.toml" if folder.name == "flag" else None, None, [])
        assert (settings.crawl.max_depth, settings.store) == (depth, str(folder / "refreshd-data"))


def test_a_named_file_must_exist():
    with pytest.raises(UsageError, match=r"cannot read absent\.toml: No such file"):
        load_settings("absent.toml", None, [])


def test_a_path_starts_from_its_file_or_for_a_flag_from_the_working_folder(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/c.toml").write_text('store = "data\\new"')
    assert load_settings("sub/c.toml", None, []).store == str(tmp_path / "sub/data/new")
    assert load_settings("sub/c.toml", None, ["store=~/a"]).store == str(tmp_path / "home/a")
    assert load_settings("sub/c.toml", "b", ["store=a"]).store == str(tmp_path / "b")


def test_flags_win_over_the_file_and_leave_the_rest_of_its_section(load):
    fetch = load("[fetch]\ndelay = 5\nper_host = 3", "fetch.delay=1", "fetch.delay=2").fetch
    assert (fetch.delay, fetch.per_host) == (2, 3)


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("fetch.delay", "0", 0),
        ("fetch.delay", "250ms", 0.25),
        ("fetch.delay", '"90s"', 90),
        ("fetch.delay", "1h30m", 5400),
        ("fetch.delay", "1.500", 1.5),
        ("fetch.delay", "٥m", 300),
        ("fetch.delay", "۲٫۵ ثانية", 2.5),
        ("refresh.max_interval", "30 days", 30 * 86400),
        ("refresh.fetches_per_day", "1e6", 10**6),
        ("refresh.fetches_per_day", "٥٠٬٠٠٠", 50_000),
        ("refresh.policy", "Poisson", "poisson"),
        ("refresh.policy", "mine.rules:Eager", "mine.rules:Eager"),
        ("refresh.reduction", "none", "none"),
        ("farm.workers", "0", 0),
        ("farm.workers", "auto", "auto"),
        ("farm.workers", "٤", 4),
        ("farm.workers", "AUTO", "auto"),
        ("crawl.max_pages", "1e18", 10**18),
        ("crawl.max_pages", '"+5"', 5),
        ("crawl.scope", "\N{RIGHT-TO-LEFT MARK}Domain", "domain"),
        ("retention.events", "", None),
        ("fetch.contact", "null", "null"),
        ("fetch.resolve", '{ a.example = "::1" }', {"a.example": "::1"}),
        ("crawl.feeds", "OFF", False),
        ("crawl.feeds", "0", False),
        ("crawl.documents", "no", False),
        ("crawl.documents", "true", True),
        ("crawl.feeds", "no", False),
        ("crawl.languages", "ar، fa", ("ar", "fa")),
        ("crawl.languages", "ar", ("ar",)),
        ("crawl.languages", '["ar-EG", "FA"]', ("ar", "fa")),
        ("crawl.languages", "[ar,fa]", ("ar", "fa")),
        ("crawl.languages", "[]", ()),
        ("crawl.seeds", "a.example,b.example", ("https://a.example/", "https://b.example/")),
        ("crawl.seeds", "http://a.example/1,2", ("http://a.example/1,2",)),
        (
            "crawl.seeds",
            "[http://a.example/,http://[::1]/]",
            ("http://a.example/", "http://[::1]/"),
        ),
        ("fetch.allow_networks", "127.0.0.1/8", ("127.0.0.0/8",)),
        ("fetch.resolve", '{ "*.test" = "127.0.0.1" }', {".test": "127.0.0.1"}),
        ("web.listen", "[::1]:0", "[::1]:0"),
        ("web.listen", "", None),
        ("web.listen", "false", None),
        ("web.token", "0123", "0123"),
        ("web.token", "12#3=", "12#3="),
    ],
)
def test_a_flag_takes_a_toml_value_or_bare_text(load, key, text, value):
    assert attrgetter(key)(load("", f"{key}={text}")) == value


CLEAN = """\
[crawl]
seeds = ["https://news.example/أخبار", "مثال.example"]
feeds = false

[fetch]
delay = "15s"
per_host = 2
"""


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "windows-1256")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("15", "١٥").replace("2", "٢").replace(",", "،"),
        CLEAN.replace(' "', " “").replace('["', "[“").replace('"', "”"),
        CLEAN.replace(" = ", "\N{NO-BREAK SPACE}=\N{RIGHT-TO-LEFT MARK} "),
        CLEAN.replace("false", "False").replace("2", '"2"'),
        f"```toml\n{CLEAN}```\n",
    ],
    ids=range(11),
)
def test_a_file_reads_the_same_however_it_was_typed_and_saved(load, saved):
    assert load(saved) == load(CLEAN)
    assert load(saved).fetch.delay == 15


def test_a_regular_expression_keeps_its_backslashes(load):
    (site,) = load('[[sites]]\nhost = "a.example"\nexclude = ["\\bp\\d+\\.html"]').sites
    assert site.exclude == (r"\bp\d+\.html",)


def test_a_flag_may_set_one_pair_of_a_table(load):
    assert load("", "fetch.resolve.a.example=::1").fetch.resolve == {"a.example": "::1"}


def test_one_entry_or_item_may_stand_for_a_list(load):
    text = '[sites]\nhost = "a.example"\nweight = 1.250\nexclude = "/a,b"\nranks = "١, node-b"\n'
    (site,) = load(text + "cookies = { id = 7 }\nproxy = false").sites
    assert (site.weight, site.exclude, site.ranks) == (1.25, ("/a,b",), (1, "node-b"))
    assert (site.cookies, site.proxy) == ({"id": "7"}, "")


def test_a_charset_setting_is_not_the_encoding_of_its_file(load):
    text = '[[sites]]\nhost = "a.example"\ncharset = "windows-1256"\nexclude = ["/ع"]'
    assert load(text).sites[0].exclude == ("/ع",)


def test_an_empty_proxy_is_told_from_none_given(load):
    entries = '[{host = "a.example", proxy = ""}, {host = "b.example"}]'
    assert [site.proxy for site in load("", f"sites={entries}").sites] == ["", None]


def test_the_seeds_file_adds_to_the_seeds_and_its_bad_line_is_logged(load, tmp_path, caplog):
    (tmp_path / "seeds.txt").write_text("a.example\nftp://b.example\nc.example")
    settings = load('[crawl]\nseeds = ["c.example"]\nseeds_file = "seeds.txt"')
    assert settings.crawl.seeds == ("https://c.example/", "https://a.example/")
    assert "seeds.txt: line 2" in caplog.text


def test_a_mode_that_would_do_nothing_is_pointed_out(load, caplog):
    load("", "farm.mode=firewall", "farm.assignment=static")
    assert not caplog.text
    load("", "farm.mode=firewall")
    assert 'farm.assignment = "static"' in caplog.text


def test_loading_settings_imports_nothing_heavy():
    code = (
        "import sys; from refreshd.daemon.config.load import load_settings;"
        "load_settings(None, None, ['crawl.seeds=a.example']); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "msgspec" in loaded
    assert not loaded & {"apscheduler", "numpy", "requests", "selectolax", "tld", "trafilatura"}
