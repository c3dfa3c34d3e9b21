"""A living Arabic site on loopback, with the daemon on it."""
