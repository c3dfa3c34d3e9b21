"""Queries, search terms and snippets."""
