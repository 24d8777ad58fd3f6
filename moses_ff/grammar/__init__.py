"""Extracting, reading and packing rule tables."""
