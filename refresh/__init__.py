"""The pure core: bytes to text to sketch to curve to next visit. No network, disk or clock."""
