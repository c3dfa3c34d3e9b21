"""Exports, diffs and webhooks."""
