import pytest

from refreshd.daemon.errors import UsageError
from refreshd.daemon.reports.listing import listing
from refreshd.refresh.status import Status


@pytest.fixture
def mixed(fill):
    fill.page("http://a.example/stored", ["نص"])
    fill.page("http://a.example/failing", ["نص"], status=Status.FAILING, reason="HTTP 500")
    fill.url("http://b.example:8080/failed", status=Status.FAILED, reason="connection refused")
    fill.url("http://b.example/skipped", status=Status.SKIPPED, reason="robots.txt forbids it")
    fill.url("http://a.example/queued")
    fill.refuse("http://a.example/refused", "a.example", "trap", "the path repeats itself")
    return fill


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("", "stored failing failed skipped queued refused"),
        ("--status ok", "stored"),
        ("--status failed", "failing failed"),
        ("--status failing", "failing"),
        ("--status skipped", "skipped refused"),
        ("--status ok --status queued", "stored queued"),
        ("--host b.example", "failed skipped"),
        ("--host b.example:8080", "failed"),
        ("--host https://WWW.a.example/ --status skipped", "refused"),
        ("--host other.example", ""),
    ],
)
def test_filters(mixed, cli, options, names):
    found = cli.lines("pages", *options.split())
    assert [page["url"].rpartition("/")[2] for page in found] == names.split()


def test_every_setback_is_listed_with_its_reason(mixed, cli):
    text = cli.text("pages")
    for reason in ("HTTP 500", "connection refused", "robots.txt forbids", "path repeats"):
        assert reason in text


def test_a_refused_link_that_was_admitted_later_is_listed_once(mixed, cli):
    mixed.page("http://a.example/refused", ["نص"])
    found = [page for page in cli.lines("pages") if page["url"].endswith("refused")]
    assert [page["status"] for page in found] == ["stored"]


def test_slices_of_the_listing_make_up_the_whole(mixed):
    mixed.refuse("not a URL", "", "invalid", "no host")
    slices = [url for at in range(0, 9, 2) for url in listing(mixed.db, offset=at, limit=2)]
    assert slices == list(listing(mixed.db))
    assert len(slices) == 7


def test_a_reason_cannot_drive_the_terminal_or_forge_a_row(fill, cli):
    fill.url("http://a.example/", status=Status.FAILED, reason="\x1b[2Jx\nstored  forged")
    text = cli.text("pages")
    assert "\x1b" not in text
    assert len(text.splitlines()) == 2


def test_a_bad_host_is_a_wrong_call(fill, cli):
    with pytest.raises(UsageError, match="is not a host"):
        cli.text("pages", "--host", "a b")
