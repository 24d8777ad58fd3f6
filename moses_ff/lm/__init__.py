"""Estimating n-gram language models."""

from moses_ff.lm.estimate import DEFAULT_ORDER, MAX_ORDER, MIN_ORDER, estimate_lm

__all__ = ["DEFAULT_ORDER", "MAX_ORDER", "MIN_ORDER", "estimate_lm"]
