"""Generic functions and their methods."""
