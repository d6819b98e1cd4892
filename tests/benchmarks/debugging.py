"""What recording costs, and how fast the debugger answers after a long run.

python -m tests.benchmarks.debugging [recording] [stepping] [--firings 1000000] [--facts 100000]

Times are CPU seconds. The peak memory needs a POSIX system.
"""

import argparse
import gc
import io
import random
import resource
import time
from contextlib import redirect_stdout
from statistics import median

import defrule
from defrule import AS, MATCH, Fact, KnowledgeEngine, Rule
from defrule.inspection.debugging.debugger import Debugger
from defrule.scripts.stepper.session import Session
from tests.benchmarks.workloads import WORKLOADS, fact_text

# A token goes round and round the cells, changing each. Every cell also keeps an activation waiting.
RING = """
(defrule pass
  ?token <- (token ?at ?left&~0)
  ?cell <- (cell ?at ?next ?visits)
  =>
  (retract ?token ?cell)
  (assert (cell ?at ?next (+ ?visits 1)) (token ?next (- ?left 1))))
(defrule audit (declare (salience -1)) (cell ? ? ?) =>)
"""


class Token(Fact):
    pass


class Cell(Fact):
    pass


class PythonRing(KnowledgeEngine):
    @Rule(AS.token << Token(MATCH.at, MATCH.left), AS.cell << Cell(MATCH.at, MATCH.onward, MATCH.visits))
    def move(self, token, cell, at, left, onward, visits):
        self.retract(token)
        self.retract(cell)
        self.declare(Cell(at, onward, visits + 1), Token(onward, left - 1))

    @Rule(Cell(), salience=-1)
    def audit(self):
        pass


def ring(engine_class, facts):
    engine = engine_class()
    engine.reset()
    engine.declare(*(Cell(n, (n + 1) % facts, 0) for n in range(facts)), Token(0, 10**9))
    return engine


def workload_engine(workload):
    size = workload.sizes[1]
    engine = defrule.loads(workload.rules(size))()
    engine.reset()
    for fact in workload.facts(size, random.Random(0)):
        engine.evaluate(f"(assert {fact_text(*fact)})")
    return engine


def timed(action):
    start = time.process_time()
    result = action()
    return time.process_time() - start, result


def collect_all():
    """A dropped network takes several passes, which the next run must not pay for."""
    while gc.collect():
        pass


def plain_and_recorded(make, firings):
    """Setting up the history counts as recording."""
    with redirect_stdout(io.StringIO()):
        engine = make()
        collect_all()
        plain, fired = timed(lambda: engine.run(firings))
        debugger = Debugger(engine := make())
        collect_all()
        recorded, _ = timed(lambda: (debugger.start(), debugger.forward(firings)))
        assert debugger.position == fired
        debugger.close()
    return fired, plain, recorded


def recording(firings, facts):
    cases = {
        "ring, CLIPS": lambda: ring(defrule.loads(RING), facts),
        "ring, Python": lambda: ring(PythonRing, facts),
        **{
            each.name: lambda each=each: workload_engine(each)
            for each in WORKLOADS
            if each.rules(each.sizes[1])
        },
    }
    print(f"{'program':16} {'firings':>9} {'plain':>7} {'recorded':>9} {'ratio':>6}")
    for name, make in cases.items():
        fired, plain, recorded = plain_and_recorded(make, firings)
        print(f"{name:16} {fired:9,} {plain:7.2f} {recorded:9.2f} {recorded / plain:6.2f}", flush=True)


def stepping(firings, facts):
    """A move counts with its text, and with the agenda and facts that the full screen then shows."""
    debugger = Debugger(ring(defrule.loads(RING), facts))
    session = Session(debugger)

    def answer(line):
        list(session.execute(line))
        debugger.moment.agenda(50)
        debugger.moment.facts()

    list(session.start())
    answer(f"step {firings}")
    history, moment = debugger.history, debugger.moment
    print(f"{history.last:,} firings, {moment.fact_count:,} facts, {moment.agenda_size:,} activations")
    print(f"history: {history.size:,} of at most {history.limit:,} events, from step {history.first:,}")
    middle = (history.first + history.last) // 2
    moves = [
        ("back", 100),
        ("step", 200),
        (f"goto {middle}", 1),
        ("back", 100),
        ("back 997", 20),
        ("step", 100),
    ]
    for line, repeats in [
        *moves,
        (f"why f-{2 * middle}", 1),
        ("why-not audit", 1),
        ("why-not pass at=-1", 1),
    ]:
        times = [timed(lambda line=line: answer(line))[0] * 1000 for _ in range(repeats)]
        print(
            f"{line:20} x{repeats:<4} median {median(times):7.1f} ms   worst {max(times):7.1f} ms", flush=True
        )
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024:,} MB")
    debugger.close()


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="recording|stepping")
    parser.add_argument("--firings", type=int, default=1_000_000)
    parser.add_argument("--facts", type=int, default=100_000)
    options = parser.parse_args(arguments)
    for part in (stepping, recording):
        if part.__name__ in options.parts or not options.parts:
            part(options.firings, options.facts)


if __name__ == "__main__":
    main()
