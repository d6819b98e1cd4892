"""Marks many submissions against one reference, by their results."""
