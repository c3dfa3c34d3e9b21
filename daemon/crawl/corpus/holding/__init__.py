"""Keep walls and edits of the template out of the copy, and what they answered at hand."""
