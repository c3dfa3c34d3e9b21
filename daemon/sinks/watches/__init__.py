"""Watches: saved filters of the change feed, and the messages that tell people of a match."""
