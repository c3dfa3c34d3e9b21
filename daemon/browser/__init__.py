"""Running the scripts of pages that need them, on the fetcher's network. Start at renderer.py."""
