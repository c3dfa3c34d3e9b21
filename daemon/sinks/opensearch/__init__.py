"""OpenSearch as the target of a sync."""
