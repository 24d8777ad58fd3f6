"""The steps from raw text to a system, and their cache."""
