"""What kind of edit lies between two versions of a page."""
