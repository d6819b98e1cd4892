"""Runs a Python file as `python FILE` would."""

import atexit
import gc
import io
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import decode_source
from itertools import compress
from types import ModuleType

from ..files import read_bytes
from ..model.errors import LoadError
from .imports import modules_replaced


@contextmanager
def as_main(path: str, arguments: Sequence[str]) -> Iterator[ModuleType]:
    """Yield an empty `__main__` for the file. Afterwards, a new launch imports its neighbours afresh."""
    module = ModuleType("__main__")
    module.__file__ = os.path.abspath(path)
    vars(module)["__defrule__"] = True  # a translation then leaves the reset and the run to us
    folder = os.path.dirname(os.path.realpath(path))
    argv, search_path, imported = sys.argv, sys.path[:], set(sys.modules)
    atexit.unregister(_flush_files)
    atexit.register(_flush_files)  # to run after the program's own handlers
    sys.argv = [path, *arguments]
    sys.path.insert(0, folder)
    try:
        with modules_replaced({"__main__": module}):
            yield module
    finally:
        _flush_files()
        sys.argv, sys.path[:] = argv, search_path
        for name in sys.modules.keys() - imported:
            place = os.path.join(folder, name.partition(".")[0])
            if str(getattr(sys.modules[name], "__file__", "")).startswith((f"{place}.", place + os.sep)):
                del sys.modules[name]


def _flush_files() -> None:
    """When the cyclic collector takes a file that was left open, it may close it before its buffer."""
    buffered = {io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom}
    objects = gc.get_objects()
    for file in compress(objects, map(buffered.__contains__, map(type, objects))):
        with suppress(OSError, ValueError):
            file.flush()


def execute(path: str, module: ModuleType) -> None:
    """Returns when the file and the threads that it starts have ended."""
    data = read_bytes(path)
    try:
        source = decode_source(data.replace(b"\0", b" "))  # Python 3.14 would blame a NUL on the encoding
    except (SyntaxError, UnicodeDecodeError) as error:
        raise LoadError(f"Python cannot read {path}: save it as UTF-8") from error
    if b"\0" in data:
        raise LoadError(f"Python cannot read {path}: it is not text")
    try:
        code = compile(source, path, "exec", dont_inherit=True)
    except (RecursionError, MemoryError) as error:
        raise LoadError(f"Python cannot read {path}: it is nested too deeply") from error
    exec(code, vars(module))
    for thread in threading.enumerate():
        work = getattr(thread, "_target", None) or thread
        # Not a library's idle workers, which wait for the process to end.
        if not thread.daemon and getattr(getattr(work, "__self__", work), "__module__", "") == "__main__":
            thread.join()
