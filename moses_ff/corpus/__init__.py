"""Reading, tokenising and aligning text."""
