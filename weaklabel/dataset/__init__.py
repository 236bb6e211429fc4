"""From a table and its keywords to a learning problem."""
