"""The shipped config.toml is the reference of every setting."""

import re
import tomllib

import msgspec

from refreshd.daemon.config.settings import SiteSettings, WebhookSettings
from refreshd.daemon.config.spelling import setting_names
from tests.shared import ROOT

REFERENCE = (ROOT / "config.toml").read_text(encoding="utf-8")
WITH_EXAMPLES = re.sub(r"(?m)^# (?=\w+ = |\[\[\w+\]\]$)", "", REFERENCE)


def names(table):
    for key, value in table.items():
        yield key
        section = value[0] if isinstance(value, list) else value
        if isinstance(section, dict):
            yield from (f"{key}.{leaf}" for leaf in section)


def test_it_shows_every_setting():
    assert set(names(tomllib.loads(WITH_EXAMPLES))) == set(setting_names())


def test_its_values_are_the_defaults_but_for_the_dashboard(load):
    assert load(REFERENCE) == load("", "web.listen=127.0.0.1:8640")


def test_only_a_setting_without_a_default_is_commented_out(load):
    shown = set(names(tomllib.loads(REFERENCE)))
    defaults = msgspec.to_builtins(load(""))
    for section, values in defaults.items():
        for leaf, default in values.items() if isinstance(values, dict) else ():
            assert f"{section}.{leaf}" in shown or default is None


def test_its_examples_are_valid(load, tmp_path, monkeypatch):
    for variable in re.findall(r"\$\{(\w+)\}", REFERENCE):
        monkeypatch.setenv(variable, "secret")
    for name in re.findall(r'_file = "(.*)"', REFERENCE):
        (tmp_path / name).write_text("news.example")
    settings = load(WITH_EXAMPLES)
    assert settings.sites[0].headers == {"Authorization": "Bearer secret"}
    assert settings.webhooks[0].kinds == WebhookSettings(url="", secret="").kinds
    assert (SiteSettings(host="").weight, SiteSettings(host="").exact) == (1, False)


def test_it_names_the_worker_memory_limit_among_what_needs_a_restart():
    (line,) = re.findall(r".* need a restart", REFERENCE)
    assert "farm.max_worker_bytes" in line
