"""Explaining the crawler's state."""
