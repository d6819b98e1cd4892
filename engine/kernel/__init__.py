"""Facts, memories, joins, the agenda, logical support, the evaluator and the firing loop."""

from . import elements as _elements

COMPILED = not _elements.__file__.endswith(".py")
