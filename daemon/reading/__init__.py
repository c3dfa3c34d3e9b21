"""The one way to read the copy."""
