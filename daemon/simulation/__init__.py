"""Replaying traces under the revisit policies."""
