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
from contextlib import nullcontext, redirect_stdout
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import defrule
from tests.benchmarks.workloads import BY_NAME

clock = time.process_time


def bare_environment():
    """Without clipspy's routers, which would have CLIPS call Python for each character that it reads."""
    import clips

    environment = clips.Environment()
    for router in environment.routers():
        router.deactivate()
    return environment


def real_clips(workload, size, facts):
    environment = bare_environment()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.clp")
        path.write_text(workload.text(size, facts))
        yield
        environment.load(str(path))
    yield
    environment.reset()
    yield environment.run()
    yield [str(fact) for fact in environment.find_template(workload.result).facts()]


def our_clips(workload, size, facts):
    text, loads = workload.text(size, facts), defrule.loads
    yield
    engine = loads(text)()
    yield
    engine.reset()
    yield engine.run()
    yield shown_facts(engine, workload.result)


def shown_facts(engine, relation):
    shown = map(str, engine.memory.elements.values())
    return [text for text in shown if text.startswith(f"({relation} ")]


def python_classes(side):
    """The same module on each: ours in CLIPS's order, ours as `defrule run` lends it, and stock Experta."""

    def contend(workload, size, facts):
        from defrule.programs import imports

        text = python_text(workload, size)
        if side != "python":
            text = text.replace("from defrule import", "from experta import")
        with imports.experta_with(imports.OURS) if side == "unchanged" else nullcontext():
            module = module_from(text)
        facts = [(module[class_name(relation)], contents) for relation, contents in facts]
        yield
        engine = module["Rules"]()
        yield
        engine.reset()
        engine.declare(*(python_fact(*fact) for fact in facts))
        yield engine.run()
        yield shown_python_facts(engine, module[class_name(workload.result)])

    return contend


def module_from(text):
    exec(text, module := {})
    return module


def class_name(relation):
    return relation.title().replace("-", "")


def shown_python_facts(engine, fact_class):
    """Slots are sorted, since engines keep them in different orders."""
    from defrule.python.relations import clips_fields

    found = (clips_fields(fact) for fact in engine.facts.values() if type(fact) is fact_class)
    return [repr(sorted(fields, key=lambda field: field[0] or "")) for fields in found]


def python_fact(fact_class, contents):
    if isinstance(contents, dict):
        return fact_class(**contents)
    if hasattr(fact_class, "multifield"):
        return fact_class(contents[0], contents[1:-1], contents[-1])
    return fact_class(*contents)


def python_text(workload, size):
    if (port := Path(__file__).with_name("ports") / f"{workload.name}.py").exists():
        return port.read_text()  # its translation would need our library, which stock Experta cannot use
    if workload.name != "knn":
        from defrule.printing import to_python

        return to_python(defrule.loads(workload.rules(size)), name="Rules")
    from defrule.facts import course
    from defrule.rules import knn

    sources = "".join(Path(module.__file__).read_text() for module in (course, knn))
    sources = re.sub(r"from defrule.facts.course import .*", "", sources)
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


def is_compiled():
    ours = (module for name, module in sys.modules.items() if name.startswith("defrule."))
    return any(str(getattr(module, "__file__", "")).endswith(tuple(EXTENSION_SUFFIXES)) for module in ours)


def measure(side, name, size, seed):
    workload = BY_NAME[name]
    stages = SIDES[side](workload, size, workload.facts(size, random.Random(seed)))
    next(stages)
    before, start = megabytes(), clock()
    next(stages)
    loaded = clock()
    firings = next(stages)
    ran, peak = clock(), megabytes()
    answer = sorted(next(stages))
    digest = zlib.crc32("".join(answer).encode())
    return {"load": loaded - start, "run": ran - loaded, "megabytes": peak - before, "firings": firings,
            "compiled": is_compiled(), "count": len(answer), "digest": digest}  # fmt: skip


if __name__ == "__main__":
    side, name, size, seed = sys.argv[1:]
    report = os.fdopen(os.dup(1), "w")
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
        os.dup2(nowhere.fileno(), 1)  # CLIPS prints from C
        print(json.dumps(measure(side, name, int(size), int(seed))), file=report, flush=True)
    os._exit(0)  # freeing a million facts is no part of any figure
