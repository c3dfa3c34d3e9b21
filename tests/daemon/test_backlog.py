"""A worker's queue of bodies, and what it gives up to idle workers."""

from refreshd.daemon.worker.backlog import BodyQueue


def test_the_newest_items_are_shed_while_enough_work_is_left():
    backlog = BodyQueue()
    for name in "abcd":
        backlog.put(name, cost=1, instead=name.upper())
    assert [backlog.shed(keep=2) for _ in range(3)] == ["D", "C", None]
    assert backlog.seconds == 2
    assert [backlog.take() for _ in range(len(backlog))] == ["a", "b"]


def test_an_item_that_must_be_done_here_stays_in_its_place():
    backlog = BodyQueue()
    backlog.put("first", cost=1)
    backlog.put("page", cost=1, instead="handed back")
    backlog.put("last", cost=1)
    assert [backlog.shed(keep=0) for _ in range(2)] == ["handed back", None]
    assert [backlog.take() for _ in range(len(backlog))] == ["first", "last"]
