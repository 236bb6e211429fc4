"""The built-in plugins. They use the same public hooks as any other plugin."""
