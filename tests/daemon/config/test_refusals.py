import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from refreshd.daemon.config.spelling import setting_names
from refreshd.daemon.errors import UsageError

SITE = '[[sites]]\nhost = "a.example"\n'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[fetch]\ndealy = 1", "fetch.dealy: unknown setting; did you mean fetch.delay?"),
        ("[crawl]\nmax-depth = 1", "did you mean crawl.max_depth?"),
        ("[crawl]\ndepth = 1", "did you mean crawl.max_depth?"),
        ("[crawl]\ntimeout = 1", "did you mean fetch.timeout?"),
        ('[crawl]\nstore = "x"', "did you mean store? It stands outside"),
        ("[[site]]", "did you mean sites?"),
        ("[fetch]\nzzz = 1", "the names here are contact, delay"),
        ("fetch = 1", "fetch: is a section"),
        ('crawl.scope = "hots"', 'did you mean "host"?'),
        ('crawl.max_pages = "many"', "crawl.max_pages: must be a number"),
        ("crawl.max_pages = true", "crawl.max_pages: must be a number"),
        ("crawl.max_pages = 2.5", "must be a whole number"),
        ("crawl.max_pages = 0", "must be at least 1"),
        ("crawl.max_pages = 10.000", "10.000 reads two ways"),
        ("crawl.max_pages = 10,000", "line 1: crawl.max_pages: write a number without commas"),
        ("crawl.max_pages = 010", "without a leading zero"),
        ("refresh.fetches_per_day = 2.500", "2.500 reads two ways"),
        ("refresh.fetches_per_day = inf", "must be a finite number"),
        ("refresh.fetches_per_day = nan", "must be a finite number"),
        ("fetch.delay = 5s", "line 1: fetch.delay: text and durations go in quotation marks"),
        ('fetch.delay = "1,5s"', "fetch.delay: must be a duration"),
        ('fetch.delay = "-1s"', "fetch.delay: must be a duration"),
        ('fetch.delay = "1h30"', "fetch.delay: must be a duration"),
        ("fetch.delay = 00:05:00", "fetch.delay: must be a duration"),
        ('fetch.delay = "1M"', "months or minutes"),
        ("fetch.timeout = 0", "must be more than 0"),
        ("[fetch]\ndelay: 1", "line 2: expected name = value"),
        ("[fetch]\ndelay =", "line 2: delay: has no value"),
        ("[fetch]\ndelay = 1\ndelay = 2", "line 3: delay: is set twice"),
        ("[fetch]\n[fetch]", "line 2: this section appears twice"),
        ('store = "a\n', "a quotation mark is not closed"),
        ('store = "C:\\new"', "is a Windows path"),
        ('crawl.seeds = ["a.example" "b.example"]', "lacks a comma"),
        ('crawl.seeds = ["a.example", "ftp://b.example"]', "crawl.seeds[2]: only http"),
        ('crawl.seeds = ["https://a.example/, https://b.example/"]', "several addresses"),
        ('crawl.seeds_file = "absent.txt"', "crawl.seeds_file: cannot read"),
        ('crawl.languages = ["arabic"]', "two-letter language code"),
        ('fetch.allow_networks = ["lan"]', "not an address or a network"),
        ('refresh.min_interval = "31d"', "refresh.min_interval: 2678400s is above"),
        ('refresh.max_interval = "1m"', "refresh.max_interval: 60s is below"),
        ("web.listen = 8640", "web.listen: must be HOST:PORT"),
        ('web.listen = "0.0.0.0:8640"', "set web.token"),
        ("[[sites]]\nweight = 2", "sites[1]: needs host"),
        ('[sites."a.example"]\nweight = 2', "write each entry under [[sites]]"),
        ('[[sites]]\nhost = "a.example/news"', "without a path"),
        (SITE + SITE.replace("a.ex", "www.a.ex"), "sites[2].host: a.example is also sites[1]"),
        (SITE + 'exclude = ["re:("]', "sites[1].exclude[1]"),
        (SITE + 'exclude = "/a/, /b/"', "several patterns"),
        (SITE + 'content_selector = "div["', "not a CSS selector"),
        (SITE + 'charset = "hex"', "not a character set"),
        (SITE + 'ca_file = "absent.pem"', "there is no file"),
        ('[[recrawls]]\ncron = "0 25 * * *"', "recrawls[1]: the cron hour"),
    ],
)
def test_a_wrong_file_gets_its_name_the_key_and_the_cause(refusal, content, message):
    assert (line := refusal(content)).startswith("my.toml: ")
    assert message in line


def test_a_fault_is_laid_at_the_source_that_gave_the_value(refusal):
    assert refusal("", "fetch.dealy=1").startswith("--set: fetch.dealy: ")
    assert refusal('refresh.min_interval = "99d"', "refresh.policy=bound").startswith("my.toml: ")
    assert "KEY=VALUE" in refusal("", "fetch.delay")


def test_a_document_that_is_not_text_is_named_as_such(refusal):
    assert "Office document" in refusal(b"PK\x03\x04rest")
    assert "not a text file" in refusal(bytes(range(256)))


@pytest.mark.parametrize(
    "given",
    [
        ("web.token = hunter2",),
        ('web.token = "hunter2',),
        ('web.token = "hunter2é"',),
        ('web.token = ["hunter2"]',),
        ('web.tokn = "hunter2"',),
        ("[web]\ntoken = 'a'\nhunter2==",),
        ("", "web.token hunter2=="),
        ("", "web.token:hunter2"),
        ("", "web.token=hunter2\nx"),
        ("", "crawl.seeds=ftp://me:hunter2@a.example/"),
        ("", "web.listen=me:hunter2@a.example:80"),
        (SITE + 'proxy = "socks5://me:hunter2@proxy.example"',),
        (SITE + 'proxy = "http://me:hunter2/x@proxy.example"',),
        (SITE + 'headers = "Authorization: hunter2"',),
        (SITE + 'headers = { "Authorization: hunter2" = "" }',),
        (SITE + 'headers = { Authorization = "hunter2é" }',),
        (SITE + 'cookies = { id = "hunter2; b=c" }',),
        ('[[webhooks]]\nurl = "hooks.example/hunter2"\nsecret = "hunter2"',),
    ],
)
def test_a_refusal_never_repeats_a_secret(refusal, given):
    assert "hunter2" not in refusal(*given)


def test_a_secret_can_come_from_the_environment(load, refusal, monkeypatch):
    assert "MY_TOKEN is not set" in refusal('web.token = "${MY_TOKEN}"')
    monkeypatch.setenv("MY_TOKEN", "hunter2\n")
    assert load('web.token = "${MY_TOKEN}"').web.token == "hunter2"


PIECES = [*"\"'[]{}=,.:/*\\#-_ \n0٥٫²é%@(\0", "a", "http://", "1e999", "re:", "true", "xn--", "5m"]
REQUIRED = {
    "sites": {"host": '"a.example"'},
    "recrawls": {"cron": '"@daily"'},
    "webhooks": {"url": '"http://a.example"', "secret": '"s"'},
}


@settings(
    max_examples=500,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    st.sampled_from(list(setting_names())),
    st.lists(st.sampled_from(PIECES), max_size=6).map("".join),
)
def test_any_value_is_read_or_refused_and_never_crashes(load, name, text):
    section, _, leaf = name.rpartition(".")
    for value in (text, f"'{text}'"):
        content = f"{name} = {value}"
        if section in REQUIRED:
            pairs = (REQUIRED[section] | {leaf: value}).items()
            content = f"[[{section}]]\n" + "\n".join(map(" = ".join, pairs))
        for arguments in ([content], ["", f"{name}={value}"]):
            with contextlib.suppress(UsageError):
                assert load(*arguments).store.startswith("/")


@pytest.mark.parametrize("keyword", ["--", "؟", "\N{ARABIC TATWEEL}"])
def test_a_keyword_that_delivery_would_refuse_is_refused_on_load(refusal, keyword):
    hook = f'[[webhooks]]\nurl = "http://a.example"\nsecret = "s"\nkeywords = ["نفط", "{keyword}"]'
    assert f'webhooks[1].keywords[2]: "{keyword}" has no letter' in refusal(hook)
