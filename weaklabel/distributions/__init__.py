"""Noise families, transforms, and the predictive distributions that they make."""
