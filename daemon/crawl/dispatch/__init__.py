"""Choosing the next visit, and the worker that makes it."""
