"""The worker: it fetches, examines, sketches and fits, and keeps nothing."""

ENTRY = "refreshd.daemon.worker.loop:serve"
