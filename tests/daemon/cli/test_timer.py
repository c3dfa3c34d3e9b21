"""What the re-crawl timer runs, on a machine where nothing else ever has."""

from tests.crawling import page


def test_a_plain_recrawl_begins_a_store_from_the_configured_seeds(refreshd, server):
    server["/"], server["/a"] = page("الرئيسية", links=["/a"]), page("أ")
    refreshd.settings["crawl.seeds"] = server.url()
    assert refreshd.json("recrawl")["new"] == 2
    assert refreshd.has(server.url("/a"))
