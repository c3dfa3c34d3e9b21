"""Finding a page's main content."""
