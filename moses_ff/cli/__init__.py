"""One file a command: each parses arguments and calls a documented function."""
