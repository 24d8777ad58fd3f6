"""Shows why a system translated a sentence as it did."""
