"""One module per command. Each exposes a click command named `command`."""
