"""A PDF's drawn glyphs to paragraphs in reading order. `reader` calls the rest."""
