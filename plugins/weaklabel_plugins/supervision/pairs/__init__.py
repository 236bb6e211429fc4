"""Comparisons between rows."""

lazy from weaklabel_plugins.supervision.pairs.labels import pair_loss

__all__ = ["pair_loss"]
