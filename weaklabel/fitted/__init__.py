"""A fitted model's state, its file, and what is derived from it."""
