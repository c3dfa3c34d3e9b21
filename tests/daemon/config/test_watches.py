import pytest

WATCH = '[[watches]]\nname = "w"\n'


def test_a_channel_keeps_its_commas_and_takes_a_secret_from_the_environment(load, monkeypatch):
    monkeypatch.setenv("PASSWORD", "s3cret")
    url = "mailto://desk:${PASSWORD}@127.0.0.1?from=a@news.example&to=b@news.example,c@news.example"
    (watch,) = load(f'{WATCH}notify = "{url}"\nedits = "Figures، headline"\nsilent = "yes"').watches
    assert watch.notify == (url.replace("${PASSWORD}", "s3cret"),)
    assert (watch.edits, watch.silent) == (("figures", "headline"), True)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('notify = "mailto:s3cret@127.0.0.1"', "watches[1].notify[1]: must be a whole Apprise"),
        ('notify = "s3cret@news.example"', "must be a whole Apprise"),
        ('notify = "json://127.0.0.1/s3cret, json://127.0.0.1/b"', "several addresses"),
        ('query = "--"', "watches[1].query"),
        ('digest = "8am"', "five fields"),
        ('timezone = "Cairo"', "Africa/Cairo"),
        ('edits = ["figure"]', "figures"),
        ('silent = true\nkinds = ["added"]', 'lacks "changed"'),
        ("kinds = []", "is empty"),
        (WATCH, "also the name of watches[1]"),
    ],
)
def test_a_wrong_watch_is_refused_without_its_secret(refusal, lines, cause):
    message = refusal(WATCH + lines)
    assert cause in message
    assert "s3cret" not in message
