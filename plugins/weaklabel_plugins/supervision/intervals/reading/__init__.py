"""From the ways that people write bounds to one pair of numbers a row."""
