"""Exact, censored and bracketed values."""
