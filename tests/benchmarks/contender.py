"""Runs one workload on one engine, in a process of its own so that nothing is warm, and prints JSON."""

import json
import os
import random
import re
import resource
import sys
import tempfile
import time
import zlib
from contextlib import redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import defrule
from defrule.network.routines import Routines
from tests.benchmarks.workloads import BY_NAME

clock = time.process_time


def clips_text(workload, size, facts):
    def fact(relation, contents):
        words = (
            [f"({k} {v})" for k, v in contents.items()] if isinstance(contents, dict) else map(str, contents)
        )
        return f"({relation} {' '.join(words)})\n"

    return f"{workload.rules(size)}\n(deffacts given\n{''.join(fact(*each) for each in facts)})"


def real_clips(workload, size, facts):
    import clips

    class Silence(clips.Router):
        def query(self, name):
            return name == "stdout"

        def write(self, name, message):
            pass

    environment = clips.Environment()
    environment.add_router(Silence("silence", 40))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.clp")
        path.write_text(clips_text(workload, size, facts))
        yield
        environment.load(str(path))
    yield
    environment.reset()
    yield environment.run()
    yield [str(fact) for fact in environment.find_template(workload.result).facts()]


def our_clips(workload, size, facts):
    text, loads = clips_text(workload, size, facts), defrule.loads
    yield
    engine = loads(text)()
    yield
    engine.reset()
    yield engine.run()
    yield [str(e) for e in engine.memory.elements.values() if e.relation.name == workload.result]


def python_classes(side):
    """The same Experta module on each: ours in CLIPS's order, ours as `defrule run` lends it, and stock."""

    def contend(workload, size, facts):
        from defrule.programs import imports
        from defrule.python.relations import ClassRelation, relation_name
        from defrule.python.stock import experta

        depth = {**imports.OURS, experta.KnowledgeEngine: defrule.KnowledgeEngine}
        with imports.experta_with({"python": depth, "unchanged": imports.OURS, "experta": {}}[side]):
            module = {}
            exec(python_text(workload, size), module)
        classes = {relation_name(c): c for c in module.values() if isinstance(c, type)}
        yield
        engine = module["Rules"]()
        yield
        engine.reset()
        engine.declare(*(python_fact(classes[relation], contents) for relation, contents in facts))
        yield engine.run()
        relation = ClassRelation(classes[workload.result])
        found = (fact for fact in engine.facts.values() if type(fact) is relation.fact_class)
        yield [relation.show(SimpleNamespace(fact=fact)) for fact in found]

    return contend


def python_fact(fact_class, contents):
    if isinstance(contents, dict):
        return fact_class(**contents)
    if hasattr(fact_class, "multifield"):
        return fact_class(contents[0], contents[1:-1], contents[-1])
    return fact_class(*contents)


def python_text(workload, size):
    if workload.name != "knn":
        from defrule.printing import to_python

        text = to_python(defrule.loads(workload.rules(size)), name="Rules")
        return text.replace("from defrule import", "from experta import")
    from defrule.facts import course
    from defrule.rules import knn

    sources = "".join(Path(module.__file__).read_text() for module in (course, knn))
    sources = re.sub(r"from defrule.facts.course import .*", "", sources).replace(
        "from defrule ", "from experta "
    )
    return f"""{sources}
from defrule.rules.builtin import SlidesKNN
class Rules(knn_rules(3)):
    distance = staticmethod(SlidesKNN.distance)
"""


SIDES = {"clips": real_clips, "clp": our_clips} | {
    s: python_classes(s) for s in ("python", "unchanged", "experta")
}


def megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def time_compiling():
    """Rules are compiled when first needed, so the time that this takes falls within the first run."""
    spent, write = [0.0], Routines._write

    def timed(*arguments):
        start = clock()
        function = write(*arguments)
        spent[0] += clock() - start
        return function

    Routines._write = timed
    return spent


def measure(side, name, size, seed):
    compiling = time_compiling()
    workload = BY_NAME[name]
    stages = SIDES[side](workload, size, workload.facts(size, random.Random(seed)))
    next(stages)
    before, start = megabytes(), clock()
    next(stages)
    loaded, compiling[0] = clock(), 0.0
    firings = next(stages)
    ran, peak = clock(), megabytes()
    answer = sorted(next(stages))
    digest = zlib.crc32("".join(answer).encode())
    return {"load": loaded - start, "run": ran - loaded, "megabytes": peak - before, "firings": firings,
            "compiling": compiling[0], "count": len(answer), "digest": digest}  # fmt: skip


if __name__ == "__main__":
    side, name, size, seed = sys.argv[1:]
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
        measured = measure(side, name, int(size), int(seed))
    print(json.dumps(measured), flush=True)
    os._exit(0)  # freeing a million facts is no part of any figure
