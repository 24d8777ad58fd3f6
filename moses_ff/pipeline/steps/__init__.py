"""The cached steps of `train`, `prune` and `experiment`."""
