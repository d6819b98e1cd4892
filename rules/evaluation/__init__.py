"""How good a learner is: by cross-validation, in a picture, and against real CLIPS."""

from .folds import cross_validate

__all__ = ["cross_validate"]
