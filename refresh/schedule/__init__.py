"""When to visit a page next."""
