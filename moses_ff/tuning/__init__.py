"""Optimisers, metrics and significance."""
