"""The dashboard, JSON API and metrics."""
