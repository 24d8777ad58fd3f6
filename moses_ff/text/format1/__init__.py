"""The text processing of systems stored in format 1, whose models know only its tokens."""
