"""Deciding whether a page changed."""
