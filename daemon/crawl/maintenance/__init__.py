"""The coordinator's background work."""
