"""Pushing the change feed to others, each from its own cursor."""
