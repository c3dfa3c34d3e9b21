"""A store that the release made opens whole, and an upgrade is not taken for news."""

import pytest

from refreshd.daemon.api import open_store
from tests.promises import contents
from tests.promises.compatibility import lost_values
from tests.promises.newspaper import COOKIE, SITE, library
from tests.promises.user import recorded, upgraded_user

THEN = recorded("contents")
CURSOR = THEN["status"]["cursor"]
UNDELIVERED = [
    each["cursor"]
    for each in THEN["changes"]
    if each["cursor"] > THEN["status"]["webhooks"][0]["cursor"]
]


@pytest.fixture
def user(tmp_path):
    with upgraded_user(tmp_path) as upgraded:
        yield upgraded


def news(user):
    events = user.read("changes", "--since", CURSOR, "--store-id", THEN["status"]["store_id"])
    return [(each["kind"], each["url"]) for each in events if each["kind"] != "reindexed"]


def versions(pages):
    return {each["url"]: (each["id"], each["version"], each["changed_at"]) for each in pages}


@pytest.mark.parametrize("reading", contents.READINGS, ids=lambda reading: reading.__name__)
def test_the_store_reads_as_the_release_read_it(user, reading):
    assert lost_values(THEN[reading.__name__], reading(user)) == []


def test_the_store_and_its_backup_pass_the_check(user):
    user.call("backup", "copy")
    for folder in (user.store, "copy"):
        (report,) = user.read("check", "--store", folder)
        assert (report["ok"], report["problems"]) == (True, [])
        assert report["pages"] == len(THEN["export"])


def test_python_can_be_the_first_to_open_the_store(user):
    with open_store(user.store) as store:
        assert (store.id, store.cursor) == (THEN["status"]["store_id"], CURSOR)
        assert [each.text for each in store.pages()] == [each["text"] for each in THEN["export"]]
        assert [each.kind for each in store.changes()] == [each["kind"] for each in THEN["changes"]]
        assert [each.version for each in store.versions(f"{SITE}/library")] == [1, 2, 3]
        assert store.page(f"{SITE}/harbour").url == f"{SITE}/port"


@pytest.mark.parametrize("first", ["recrawl", "reindex", "new markup"])
def test_an_unchanged_site_is_no_news_and_an_edit_is(user, first):
    if first == "reindex":
        user.call("reindex")
    elif first == "new markup":
        # Other bytes around the same text, so that no page is settled by its hash.
        for url, route in user.site.routes.items():
            if isinstance(route, str):
                user.site[url] = route.replace("</footer>", " والناشر</footer><!-- cached -->")
    if first == "recrawl":
        counts = user.recrawl("--all", "--set", "farm.workers=1")
    else:
        (counts,) = user.read("recrawl", "--all")
    assert (counts["new"], counts["changed"], counts["gone"]) == (0, 0, 0)
    assert {each["url"] for each in THEN["export"]} <= set(user.site.targets())
    assert news(user) == []
    assert versions(user.read("export")) == versions(THEN["export"])
    assert lost_values(THEN["changes"], user.read("changes", "--limit", len(THEN["changes"]))) == []

    user.site[f"{SITE}/library"] = library(90)
    assert user.read("recrawl", "--all")[0]["changed"] == 1
    assert news(user) == [("changed", f"{SITE}/library")]
    (edit,) = user.read("changes", "--since", CURSOR, "--kind", "changed")
    ((removed,), (added,)) = edit["removed"], edit["added"]
    assert edit["version"] == 4 and added["text"] == removed["text"].replace("75", "90")
    assert user.read("check")[0]["ok"]

    # The webhook goes on where the release left it. Delivery is at least once.
    if edit["cursor"] not in (each["cursor"] for each in user.deliveries()):
        with user.daemon():
            user.receiver.wait_for(lambda: edit in user.deliveries())
    delivered = dict.fromkeys(each["cursor"] for each in user.deliveries())
    assert list(delivered) == [*UNDELIVERED, edit["cursor"]]

    # So do the cookies, the validators, and what was not to be fetched.
    assert user.site.hits(f"{SITE}/library")[0].headers["cookie"] == COOKIE
    assert '"h1"' in [hit.headers.get("if-none-match") for hit in user.site.hits(f"{SITE}/port")]
    assert not {f"{SITE}/auction", f"{SITE}/private/draft"} & set(user.site.targets())
