"""Facts, memories, joins, the agenda, logical support, the evaluator and the firing loop."""
