"""What happens to a site as a whole: walls, mass losses and edits of its template."""
