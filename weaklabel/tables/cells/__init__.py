"""What one cell can hold: words, numerals and dates."""
