"""Taking in what workers report."""
