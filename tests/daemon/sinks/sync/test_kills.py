"""SIGKILL of the sync or of the server, at random points. REFRESHD_TEST_KILLS asks for more."""

import multiprocessing
import os
import random
import time
from collections import Counter
from contextlib import closing, suppress

from refreshd.daemon.config.settings import SinkSettings
from refreshd.daemon.sinks.sync import batches
from refreshd.daemon.sinks.sync.session import Session
from refreshd.daemon.sinks.sync.target import TargetError
from refreshd.daemon.store.crawl import pages
from tests.crawling import prose
from tests.daemon.sinks.sync.comparing import assert_in_step, sync
from tests.daemon.stocking import set_columns

KILLS = int(os.environ.get("REFRESHD_TEST_KILLS", 8))
_FORK = multiprocessing.get_context("fork")


def churn(writer, names, rng):
    for _ in range(25):
        number, action = rng.randrange(len(names)), rng.random()
        name = names[number]
        page = pages.find(writer.db, writer.url(name))
        if page is None or not page.listed or action < 0.5:
            writer.put(name, *(prose((number, n, rng.randrange(2)), 40) for n in range(3)))
        elif action < 0.65:
            writer.drop(name)
        elif action < 0.8:
            names[number] += "x"
            writer.move(name, names[number])
        else:
            set_columns(writer.db, page, fetched_at=writer.now + 1, due=writer.now + 99)


def take_steps(store, sink, pipe):
    batches.ROWS = 3
    with closing(Session(store, sink)) as session, suppress(TargetError):
        while True:
            began = time.monotonic()
            caught_up = session.step().caught_up
            pipe.send(time.monotonic() - began)
            if caught_up:
                return
    os._exit(1)


def test_the_target_comes_to_equal_the_export_whichever_side_is_killed(writer, service, target):
    rng, names, cut = random.Random(17), [f"page{number}" for number in range(40)], Counter()
    for number in range(KILLS):
        churn(writer, names, rng)
        chars = rng.choice((200, 200, 400))  # a change begins a snapshot
        ours, theirs = _FORK.Pipe()
        sink = SinkSettings(target.url, chunk_chars=chars)
        child = _FORK.Process(target=take_steps, args=(str(writer.folder), sink, theirs))
        child.start()
        theirs.close()
        with suppress(EOFError):
            # Somewhere in its second or third step; the first time, while it makes the tables.
            time.sleep(rng.uniform(0, 2) * ours.recv() if number else rng.uniform(0, 0.2))
        victim = "server" if number % 4 == 1 else "sync"
        (service if victim == "server" else child).kill()
        child.join()
        cut[victim] += child.exitcode != 0
        if victim == "server":
            service.start()
        if rng.random() < 0.3 or number == KILLS - 1:
            sync(writer.folder, target, chunk_chars=chars)
            assert_in_step(target, writer.folder, flags=[f"--chunk-chars={chars}"])
    print(f"cut short: {dict(cut)}")
    assert cut.total()
