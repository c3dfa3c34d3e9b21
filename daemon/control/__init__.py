"""Carrying commands to the store's writer."""
