"""Polite, guarded HTTP."""
