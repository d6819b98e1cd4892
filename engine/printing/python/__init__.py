"""A program as an Experta module."""
