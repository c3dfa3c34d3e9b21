"""The coordinator: it decides what to visit, and stores what the workers found."""
