"""Runs a program here and in real CLIPS, and lines the two up firing by firing."""

from .batch import Text
from .comparing import assert_same_as_clips, compare, compare_program
from .process import ClipsFailure
from .result import Comparison

__all__ = ["ClipsFailure", "Comparison", "Text", "assert_same_as_clips", "compare", "compare_program"]
