"""The worker: it fetches, examines, sketches and fits, and keeps nothing."""
