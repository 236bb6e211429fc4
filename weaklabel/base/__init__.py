"""Errors, array types, saved state and text: what every other package may use."""
