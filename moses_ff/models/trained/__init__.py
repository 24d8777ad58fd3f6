"""Vectors that are trained to predict how the words and spans of a sentence are translated."""
