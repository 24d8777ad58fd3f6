"""Ranking a table's entries, and dropping the worst."""
