"""What is believed of each row: by a quick model of its own, or from a fit."""
