from refreshd.daemon.service import _reloaded


def test_a_reload_says_that_the_memory_limit_needs_a_restart(crawler, caplog):
    old = crawler.load()
    assert _reloaded(old, lambda: crawler.load(**{"farm.max_worker_bytes": 3 * 10**9})) == old
    assert "farm.max_worker_bytes" in caplog.text
