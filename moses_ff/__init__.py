"""Hierarchical machine translation with semantic nonterminals."""
