"""`pytest -p tests.engine.kernel.uncompiled` runs the kernel's .py files, although it has been compiled."""

import sys
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, SourceFileLoader


class SourceFinder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if not name.startswith("defrule."):
            return None
        return FileFinder(next(iter(path)), (SourceFileLoader, SOURCE_SUFFIXES)).find_spec(name)


def pytest_configure():
    from defrule.kernel import COMPILED

    assert not COMPILED


sys.meta_path.insert(0, SourceFinder)
