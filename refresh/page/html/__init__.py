"""From HTML to blocks, links and metadata."""
