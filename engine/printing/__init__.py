"""Prints rules whose tests and actions are data, as CLIPS or as an Experta module."""

from defrule.printing.clips import to_clips
from defrule.printing.conditions import condition_text
from defrule.printing.listing import Unprintable
from defrule.printing.python.module import to_python

__all__ = ["Unprintable", "condition_text", "to_clips", "to_python"]
