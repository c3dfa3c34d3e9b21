"""Writing a snapshot of the copy."""
