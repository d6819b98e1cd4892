"""Imports Experta, the one place that does. Importing it bare fails, and would configure logging."""

import collections
import collections.abc
import logging

_handlers = logging.root.handlers[:]
_lent = not hasattr(collections, "Mapping")
if _lent:  # Experta pins a frozendict that still looks for Mapping where Python 3.9 had it
    vars(collections)["Mapping"] = collections.abc.Mapping
try:
    import experta
    import experta.conditionalelement
    import experta.fieldconstraint
    import experta.utils
    import experta.watchers
finally:
    if _lent:
        del vars(collections)["Mapping"]
    logging.root.handlers[:] = _handlers

__all__ = ["experta"]
