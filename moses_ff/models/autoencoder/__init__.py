"""Phrase vectors from recursive autoencoders."""
