"""From out-of-fold scores to distributions in the target's units."""
