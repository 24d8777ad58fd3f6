"""Rewriting a rule table with the vectors of any method."""
