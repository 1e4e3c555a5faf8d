"""Keeping a session in step with a program at every statement, so that its history can be stepped through."""
