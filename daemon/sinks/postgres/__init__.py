"""PostgreSQL as the target of a sync."""
