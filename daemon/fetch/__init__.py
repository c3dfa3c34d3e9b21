"""Polite, guarded HTTP. Start at pool.py; visit.py follows one URL from top to bottom."""
