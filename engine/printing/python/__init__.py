"""A program as a Python module."""
