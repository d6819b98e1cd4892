"""Prints rules whose tests and actions are data, as CLIPS or as a Python module."""

from .clips import to_clips
from .conditions import condition_text
from .listing import Unprintable
from .python.module import to_python

__all__ = ["Unprintable", "condition_text", "to_clips", "to_python"]
