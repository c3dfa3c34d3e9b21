"""What the fork server of tests.forked loads once, for every command."""

import gc
import importlib
import os

# Its threads would not survive a fork.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

for name in ("cli.main", "cli.asking", "config.load", "crawl.coordinator", "worker.loop", "api"):
    importlib.import_module(f"refreshd.daemon.{name}")
for name in ("datasketch", "pytest", "tests.forked"):
    importlib.import_module(name)
importlib.import_module("refreshd.daemon.store.lexicon").analyzer()
gc.freeze()
