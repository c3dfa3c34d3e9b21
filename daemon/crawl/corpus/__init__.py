"""Changing the store's pages and sites. None of it needs a worker."""
