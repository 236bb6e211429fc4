"""Hooks, and the finding and loading of plugins."""
