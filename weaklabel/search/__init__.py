"""Planning trials, driving them, and selecting among them."""
