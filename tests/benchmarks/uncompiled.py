"""The contender, with defrule's extension modules hidden so that the .py files beside them run."""

import runpy
import sys
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path

PACKAGE = Path(find_spec("defrule").origin).parent


def sources_only(folder):
    if not Path(folder).is_relative_to(PACKAGE):
        raise ImportError  # the next hook takes it
    return FileFinder(folder, (SourceFileLoader, SOURCE_SUFFIXES))


if __name__ == "__main__":
    sys.path_hooks.insert(0, sources_only)
    sys.path_importer_cache.clear()
    runpy.run_module("tests.benchmarks.contender", run_name="__main__")
