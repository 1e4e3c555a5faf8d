"""The questions about a recording."""
