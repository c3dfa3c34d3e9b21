"""Telling a response's format, and opening it."""
