"""A page's text, whatever its format."""
