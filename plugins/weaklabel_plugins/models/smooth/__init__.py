"""Linear, additive and kernel models."""
