"""The release's commands, flags, settings, JSON fields, routes and metrics still work."""

from pathlib import Path

import pytest
import trustme

from tests.promises import settings, usage
from tests.promises.compatibility import lost_fields, lost_values
from tests.promises.newspaper import SITE
from tests.promises.user import call, recorded, upgraded_user

THEN = recorded("interface")


@pytest.fixture
def user(tmp_path):
    with upgraded_user(tmp_path) as upgraded:
        yield upgraded


@pytest.mark.parametrize("part", usage.PARTS, ids=lambda part: part.__name__)
def test_answers_keep_their_fields_and_types(user, part):
    now = usage.shapes(part, user)
    lost = [
        f"{name}: {field}"
        for name, then in THEN["answers"][part.__name__].items()
        for field in lost_fields(then, now[name])
    ]
    assert lost == []


@pytest.mark.parametrize("command", THEN["commands"], ids=lambda name: name or "refreshd")
def test_a_command_takes_its_options(tmp_path, command):
    # The whole line is parsed before help is given, and nothing is run.
    options = THEN["commands"][command].items()
    words = [name if kind == "flag" else f"{name}=1" for name, kind in options]
    for word in words:
        done = call(*command.split(), "--help", word, folder=tmp_path)
        assert done.returncode == 0, done.stderr
    assert call(*command.split(), "-h", "--never-offered", folder=tmp_path).returncode == 2


def test_every_choice_is_taken(user):
    for command, options in THEN["commands"].items():
        for name, choices in options.items():
            for choice in choices if isinstance(choices, list) else ():
                output = ("--output", choice) if command == "export" else ()
                user.call(command, name, choice, *output)
    for kind in ("added", "changed", "gone", "moved", "removed"):
        assert {each["kind"] for each in user.read("changes", "--kind", kind)} == {kind}
    assert user.read("changes", "--since", "now", "--kind", "reindexed") == []
    assert user.call("--version").stdout.startswith("refreshd")


@pytest.mark.parametrize(
    ("status", "line"),
    [
        (2, "no-such-command"),
        (2, "diff"),
        (2, "check --set fetch.delay=soon"),
        (2, "check --set fetch.no_such_key=1"),
        (2, "check --config missing.toml"),
        (2, "export --since yesterday-ish"),
        (2, "changes --since 9999"),
        (2, "changes --since 1 --store-id another"),
        (1, f"show {SITE}/never"),
        (1, f"diff {SITE}/library 8 9"),
        (1, "status --store nowhere"),
        (0, "search زرافة"),
    ],
)
def test_exit_statuses(user, status, line):
    done = user.call(*line.split(), status=status)
    assert status == 0 or done.stderr


def test_check_exits_with_1_on_a_damaged_store(user):
    (user.store / "store.sqlite").write_bytes(b"not a database" * 1000)
    user.call("check", status=1)


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.setenv("PROMISED", "a-long-and-secret-value")
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "seeds.txt").write_text("# the news\nnews.example\n")
    (tmp_path / "seeds.csv").write_text("name,url\nnews,https://news.example/\n")

    def check(text, *flags):
        (tmp_path / "config.toml").write_text(text, "utf-8")
        done = call("check", "--config", "config.toml", *flags, folder=tmp_path)
        assert done.returncode == 0, (text, flags, done.stderr)

    return check


@pytest.mark.parametrize("key", settings.SAMPLES)
def test_a_setting_takes_its_values_from_the_file_and_from_a_flag(check, key):
    for value in settings.SAMPLES[key]:
        check(f"{key} = {value}")
        if value[0] not in "[{":
            check("", "--set", "{}={}".format(key, value.strip('"')))


def test_sites_recrawls_and_webhooks_take_their_keys(check, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "news-ca.pem")
    check(settings.TABLES)


def test_the_defaults_stand():
    now = settings.documented_defaults(Path(__file__).parents[2] / "config.toml")
    assert lost_values(THEN["defaults"], now) == []


def test_the_settings_file_is_found_in_the_folder_and_by_the_environment(tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_text('store = "beside"')
    (tmp_path / "named.toml").write_text('store = "named"')
    monkeypatch.delenv("REFRESHD_CONFIG", raising=False)
    assert f'{tmp_path}/beside"' in call("check", "--json", folder=tmp_path).stdout
    monkeypatch.setenv("REFRESHD_CONFIG", "named.toml")
    assert f'{tmp_path}/named"' in call("check", "--json", folder=tmp_path).stdout
