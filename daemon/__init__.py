"""All I/O, and the wiring between the pure core and the farm."""
