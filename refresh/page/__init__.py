"""From a response's bytes to a verdict on the page."""
