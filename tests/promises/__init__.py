"""What a release promised: its stores open whole, and programs written against it keep working.

These tests use the public surface alone. They allow additions, and are never loosened.
"""
