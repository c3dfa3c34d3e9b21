"""What readers ask of the store. Nothing here writes."""
