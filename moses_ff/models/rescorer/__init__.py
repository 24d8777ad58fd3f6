"""A small Transformer that chooses among translations. Only its training needs PyTorch."""
