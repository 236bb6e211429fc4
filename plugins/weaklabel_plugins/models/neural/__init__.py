"""Networks in NumPy, and the training of those in torch."""
