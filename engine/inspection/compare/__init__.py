"""Runs a program here and in real CLIPS, and lines the two up firing by firing."""

from defrule.inspection.compare.batch import Text
from defrule.inspection.compare.comparing import assert_same_as_clips, compare, compare_program
from defrule.inspection.compare.process import ClipsFailure
from defrule.inspection.compare.result import Comparison

__all__ = ["ClipsFailure", "Comparison", "Text", "assert_same_as_clips", "compare", "compare_program"]
