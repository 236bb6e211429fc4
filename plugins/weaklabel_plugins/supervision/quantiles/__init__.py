"""Known quantiles of the target."""
