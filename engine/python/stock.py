"""Imports Experta, the one place that does. Importing it bare fails, and would configure logging."""

import collections
import collections.abc
import itertools
import logging
import sys

if "experta" not in sys.modules:  # a bare import that failed, as in a notebook, leaves parts behind
    for _part in [name for name in sys.modules if name.startswith("experta.")]:
        del sys.modules[_part]

_handlers = logging.root.handlers[:]
_lent = not hasattr(collections, "Mapping")
if _lent:  # Experta pins a frozendict that still looks for Mapping where Python 3.9 had it
    vars(collections)["Mapping"] = collections.abc.Mapping
try:
    import experta
    import experta.conditionalelement
    import experta.fieldconstraint
    import experta.matchers.rete.utils
    import experta.utils
    import experta.watchers
finally:
    if _lent:
        del vars(collections)["Mapping"]
    logging.root.handlers[:] = _handlers

# These two use `chain` without importing it, so that `(a & b) & (c & d)` raises a NameError.
for _module in (experta.conditionalelement, experta.fieldconstraint):
    vars(_module).setdefault("chain", itertools.chain)

__all__ = ["experta"]
