"""One encoding for each kind of column."""
