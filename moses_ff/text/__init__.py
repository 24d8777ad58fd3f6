"""Raw text to tokens and back: spacing, case and codes."""
