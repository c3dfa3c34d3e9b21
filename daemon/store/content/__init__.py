"""What was read of pages: versions, events, duplicates and the search index."""
