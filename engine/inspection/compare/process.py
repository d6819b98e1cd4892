"""Starts the child process and listens to it. Whatever goes wrong there comes out as one ClipsFailure."""

from __future__ import annotations

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import Empty, Queue
from typing import IO, Any

from ...model.errors import DefruleError
from .batch import Batch

Message = tuple[Any, ...]


class ClipsFailure(DefruleError):
    """Real CLIPS refused the program, stopped with an error, crashed or hung."""


@contextmanager
def private_files(batch: Batch) -> Iterator[Path | None]:
    """For a program that writes files, a copy of those that it names, to keep the two sides apart."""
    if not batch.writes_files:
        yield None
        return
    with tempfile.TemporaryDirectory(prefix="defrule-") as folder:
        for name in batch.files_named():
            with suppress(OSError, ValueError):  # most of the names are not files at all
                if os.path.isdir(os.path.dirname(name)):
                    Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                if os.path.isfile(name):
                    shutil.copyfile(name, Path(folder, name))
        yield Path(folder)


class Child:
    """It works in its own copy of `files`, if there are any. With `typed`, that is all the input it gets."""

    def __init__(self, job: dict[str, Any], files: Path | None = None, typed: bytes | None = None) -> None:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="defrule-")))
            (folder / "job").write_bytes(pickle.dumps(job))
            (folder / "typed").write_bytes(typed or b"")
            self._errors = stack.enter_context((folder / "errors").open("w+b"))
            self._process = subprocess.Popen(
                [sys.executable, "-P", str(Path(__file__).with_name("child.py")), str(folder / "job")],
                stdin=subprocess.PIPE
                if typed is None
                else stack.enter_context((folder / "typed").open("rb")),
                stdout=subprocess.PIPE,
                stderr=self._errors,
                cwd=files and shutil.copytree(files, folder / "files"),
                start_new_session=True,  # Ctrl-C is ours to report
            )
            self._cleanup = stack.pop_all()
        self._messages: Queue[Message | None] = Queue(maxsize=8)  # a full queue holds the child back
        self._listener = threading.Thread(target=self._listen, args=(self._process.stdout,), daemon=True)
        self._listener.start()

    def _listen(self, stream: IO[bytes]) -> None:
        with stream, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._messages.put(pickle.load(stream))
        self._messages.put(None)

    def receive(self, seconds: float) -> Message:
        """Raises TimeoutError after that long."""
        try:
            message = self._messages.get(timeout=min(max(seconds, 0), threading.TIMEOUT_MAX))
        except Empty:
            raise TimeoutError from None
        if message is None:
            raise ClipsFailure(f"CLIPS crashed: {self._cause_of_death()}")
        return message

    def _cause_of_death(self) -> str:
        status = self._process.wait()
        self._errors.seek(0)
        last_words = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        return (signal.strsignal(-status) if status < 0 else last_words) or f"exit status {status}"

    def answer(self, line: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError):  # `receive` reports its death
            self._process.stdin.write(pickle.dumps(line))
            self._process.stdin.flush()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        while self._listener.is_alive():
            with suppress(Empty):
                self._messages.get_nowait()
            self._listener.join(0.001)
        if self._process.stdin:
            with suppress(OSError):
                self._process.stdin.close()
        self._cleanup.close()
