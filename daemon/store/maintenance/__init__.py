"""Keeping a store sound and bounded."""
