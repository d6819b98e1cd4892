"""One program's watch trace, from real CLIPS and from each of our front ends."""

import io
from contextlib import redirect_stdout

import clips

import defrule
from defrule.engine import runtime_of
from defrule.inspection.watch import Watcher

LIMIT = 40
EVERYTHING = ("facts", "rules", "activations", "focus")


class _Capture(clips.Router):
    def __init__(self):
        super().__init__("capture", 40)
        self.parts = []

    def query(self, name):
        return name in ("stdout", "stderr", "stdwrn")

    def write(self, name, message):
        self.parts.append(message)


def commands(program, strategy, items):
    watching = [f"(watch {item})" for item in items]
    return [
        f"(set-strategy {strategy})",
        "(reset)",
        "(agenda)",
        *watching,
        *program.commands,
        f"(run {LIMIT})",
    ]


def real_trace(program, strategy, items, tmp_path):
    environment, capture = clips.Environment(), _Capture()
    environment.add_router(capture)
    path = tmp_path / "program.clp"
    path.write_text(program.constructs)
    environment.load(str(path))
    capture.parts.clear()
    for command in commands(program, strategy, items):
        if command.startswith("(defrule"):
            environment.build(command)
        else:
            environment.eval(command)
    # CLIPS prints this when half of the limit is left, not when the limit is reached.
    return "".join(capture.parts).replace("rule firing limit reached\n", "").splitlines()


def clips_trace(program, strategy, items):
    text = io.StringIO()
    with redirect_stdout(text):
        defrule.loads(program.constructs + "\n".join(commands(program, strategy, items)))().run_batch()
    return text.getvalue().splitlines()


def python_trace(program, strategy, items):
    namespace = {}
    exec(program.python, namespace)
    engine, parts = namespace["Engine"](), []
    engine.agenda.strategy = strategy
    runtime_of(engine).keeps_links = "activations" in items
    runtime_of(engine).reconsider()
    engine.reset()
    if waiting := len(engine.agenda.activations):
        parts.append(f"{engine.agenda}\nFor a total of {waiting} activation{'s' * (waiting > 1)}.\n")
    Watcher(engine, items, parts.append)
    engine.declare(*namespace["facts"])
    engine.run(LIMIT)
    return "".join(parts).splitlines()
