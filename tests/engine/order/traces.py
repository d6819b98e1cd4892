"""One program's watch trace, from real CLIPS and from each of our front ends."""

import faulthandler
import io
import multiprocessing
import os
import re
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import redirect_stdout

import clips

import defrule
from defrule.python.engine import runtime_of
from defrule.python.watch_lines import Watcher

EARLY, LIMIT = 2, 40  # firings before the second half of the facts, and in each run after it


PATIENCE = 5  # seconds


class _Capture(clips.Router):
    def __init__(self):
        super().__init__("capture", 40)
        self.parts = []

    def query(self, name):
        return name in ("stdout", "stderr", "stdwrn")

    def write(self, name, message):
        self.parts.append(message)


def commands(program, strategy, items):
    """The run is cut up, so that facts also come, and the agenda is also looked at, in the middle."""
    watching = [f"(watch {item})" for item in items]
    start = [f"(set-strategy {strategy})", "(reset)", "(agenda)", *watching]
    half = len(program.commands) // 2
    given = [*program.commands[:half], f"(run {EARLY})", *program.commands[half:]]
    return [*start, *given, f"(run {LIMIT})", "(agenda *)", f"(run {LIMIT})", "(facts *)"]


class Oracle:
    """Real CLIPS, in a child process: about one random program in a thousand crashes or hangs it."""

    def __init__(self):
        self.crashes = 0
        self._start()

    def _start(self):
        spawning = multiprocessing.get_context("spawn")  # a forked child can hang under AddressSanitizer
        self.child = ProcessPoolExecutor(1, spawning, initializer=faulthandler.disable)

    def trace(self, *case):
        try:
            return self.child.submit(_impatiently, *case).result()
        except BrokenProcessPool:
            self.crashes += 1
            self._start()
            return None


def _impatiently(*case):
    with open(os.devnull, "w") as nowhere:
        faulthandler.dump_traceback_later(PATIENCE, exit=True, file=nowhere)
        try:
            return real_trace(*case)
        finally:
            faulthandler.cancel_dump_traceback_later()


def real_output(texts):
    environment, capture = clips.Environment(), _Capture()
    environment.add_router(capture)
    for text in texts:
        (environment.build if text.startswith("(def") else environment.eval)(text)
    return _lines("".join(capture.parts))


def real_trace(program, strategy, items):
    return real_output([*re.split(r"\n(?=\(def)", program.constructs), *commands(program, strategy, items)])


def _lines(text):
    """CLIPS's `run` command prints this when half of its limit is left. Python's `run` has no such line."""
    return text.replace("rule firing limit reached\n", "").splitlines()


def clips_trace(program, strategy, items):
    return our_output([program.constructs, *commands(program, strategy, items)])


def our_output(texts):
    text = io.StringIO()
    with redirect_stdout(text):
        defrule.loads("\n".join(texts))().run_batch()
    return _lines(text.getvalue())


def python_trace(program, strategy, items):
    namespace = {}
    exec(program.python, namespace)
    engine, parts = namespace["Engine"](), []

    def list_out(lines, noun):
        if lines:
            parts.extend(f"{line}\n" for line in lines)
            parts.append(f"For a total of {len(lines)} {noun}{'s' * (len(lines) > 1)}.\n")

    engine.agenda.strategy = strategy
    engine.reset()
    list_out(str(engine.agenda).splitlines(), "activation")
    Watcher(engine, items, parts.append)
    runtime_of(engine).output = parts.append
    facts = namespace["facts"]
    engine.declare(*facts[: len(facts) // 2])
    engine.run(EARLY)
    engine.declare(*facts[len(facts) // 2 :])
    engine.run(LIMIT)
    parts.append("MAIN:\n")
    list_out([f"   {line}" for line in str(engine.agenda).splitlines()], "activation")
    engine.run(LIMIT)
    list_out([f"f-{e.index:<5} {e}" for e in engine.memory.elements.values() if e.index], "fact")
    return "".join(parts).splitlines()
