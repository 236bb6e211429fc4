"""What is worked out from a fit: its summary, errors, coefficients and ranks."""
