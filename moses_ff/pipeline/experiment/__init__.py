"""Trains, tunes and compares several systems on one corpus."""
