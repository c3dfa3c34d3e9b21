"""Doing what a user asked for."""
