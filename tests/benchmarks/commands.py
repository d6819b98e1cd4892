"""Whole commands, from starting Python to its exit, beside a clipspy script that does the same job.

python -m tests.benchmarks.commands [--only facts watch] [--seed N]

Needs a POSIX system. This module imports little, because a child's peak memory is never below its parent's.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.varied_rules import varied_program

PYTHON = sys.executable
DEFRULE = [PYTHON, "-c", "from defrule.scripts.main import main; main()"]
IMPORT_EXPERTA = (
    "import collections.abc as abc, collections; collections.Mapping = abc.Mapping; import experta"
)
PATIENCE = 2  # seconds; a quicker command is repeated for about this long, and its best time counts
MOST_REPEATS = 7

TEMPLATE = "(deftemplate person (slot id) (slot town) (slot age) (slot score))\n"
OLDEST = "(defrule oldest (person (id ?id) (age 99) (score ?score&:(> ?score 0.9))) => (println ?id))\n"
OLDEST_IN_PYTHON = """
from experta import *
class Person(Fact): pass
class Census(KnowledgeEngine):
    @Rule(Person(id=MATCH.id, age=99, score=P(lambda score: score > 0.9)))
    def oldest(self, id): print(id)
"""
GREETING = "(defrule greet (person (id ?id) (town ?town)) => (assert (greeted ?id)) (println ?town ?id))\n"


class Run(NamedTuple):
    seconds: float
    megabytes: float
    digest: int  # of its lines, in order
    unordered_digest: int


def run(command, folder, output="output"):
    """It must succeed. Compiled modules are kept, as they are for an installed package."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with open(folder / output, "w+b") as file, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=file, stderr=errors, cwd=folder, env=environment
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        file.seek(0)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read()}{file.read(2000).decode()}")
        digest = unordered = 0
        for line in file:
            digest, unordered = zlib.crc32(line, digest), unordered + zlib.crc32(line)
    return Run(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), digest, unordered)


def best(command, folder, output="output"):
    runs = [run(command, folder, output)]
    while len(runs) < MOST_REPEATS and (len(runs) + 1) * runs[0].seconds < PATIENCE:
        runs.append(run(command, folder, output))
    return min(runs)


def clipspy(*commands, program="rules.clp"):
    script = "import clips, sys; e = clips.Environment(); e.load(sys.argv[1]); [*map(e.eval, sys.argv[2:])]"
    return [PYTHON, "-c", script, program, *commands]


def write(path, *parts):
    with open(path, "w") as file:
        for part in parts:
            file.writelines(part)


def people(size, chance):
    yield "(person (id 0) (town t0) (age 99) (score 0.95))\n"
    for n in range(1, size):
        town, age, score = chance.randrange(500), chance.randrange(100), chance.random()
        yield f"(person (id {n}) (town t{town}) (age {age}) (score {score:.3f}))\n"


def many_rules(size, chance):
    for n in range(size):
        yield (
            f"(defrule rule-{n} (person (id ?id) (town t{n}) (age ?age&:(> ?age {chance.randrange(99)})))\n"
            f'  (not (barred ?id)) => (assert (grant ?id (+ ?age {n}))) (printout t {n} " " ?id crlf))\n'
        )


def with_deffacts(folder, rules, size, chance):
    write(folder / "rules.clp", TEMPLATE, rules, "(deffacts given\n", people(size, chance), ")\n")


def with_facts_file(folder, size, chance):
    write(folder / "rules.clp", TEMPLATE, OLDEST)
    write(folder / "rules.py", OLDEST_IN_PYTHON)
    write(folder / "people.fct", people(size, chance))


def with_few_facts(folder, size, chance):
    with_deffacts(folder, many_rules(size, chance), 20, chance)


def with_a_fact_for_each_rule(folder, size, chance):
    facts = (f"(person (id {n}) (town t{n}) (age 99))\n" for n in range(size))
    write(folder / "rules.clp", TEMPLATE, many_rules(size, chance), "(deffacts given\n", facts, ")\n")


def with_resets(folder, size, chance):
    with_deffacts(folder, OLDEST, size, chance)
    write(folder / "resets.clp", RESETS)


def with_table(folder, size, chance):
    rows = ([chance.randrange(4) for _ in range(6)] for _ in range(size))
    lines = (",".join(f"v{value}" for value in [*row, sum(row[:4]) % 3]) + "\n" for row in rows)
    write(folder / "table.csv", "a,b,c,d,e,f,label\n", lines)


def greeting(folder, size, chance):
    with_deffacts(folder, GREETING, size, chance)


def same_lines(ours, theirs, folder):
    return ours.digest == theirs.digest != 0


def same_lines_in_any_order(ours, theirs, folder):
    """A program for Experta keeps Experta's firing order."""
    return ours.unordered_digest == theirs.unordered_digest != 0


def found_no_difference(ours, theirs, folder):
    return b'"verdict": "agree"' in (folder / "ours").read_bytes()


def translation_agrees(ours, theirs, folder):
    (folder / "ours").rename(folder / "translated.py")
    return same_lines(run([*DEFRULE, "run", "translated.py"], folder), run(clipspy(*START), folder), folder)


def clips_takes_every_rule(ours, theirs, folder):
    run(clipspy("(println (length$ (get-defrule-list)))", program="ours"), folder)
    return int((folder / "output").read_text()) == (folder / "ours").read_text().count("(defrule") > 0


class Job(NamedTuple):
    title: str
    size: int  # the usual one
    prepare: Callable
    command: str
    peer: list | None = None
    check: Callable = same_lines


START = ("(reset)", "(run)")
RESETS = "(loop-for-count 10 (reset) (run))"
LOADING_FACTS = clipspy("(reset)", "(load-facts people.fct)", "(run)")
JOBS = {
    "run": [
        Job("A rule fires for each fact", 10_000, greeting, "run rules.clp", clipspy(*START)),
        Job(
            "Facts in a deffacts",
            20_000,
            lambda folder, size, chance: with_deffacts(folder, OLDEST, size, chance),
            "run rules.clp",
            clipspy(*START),
        ),
    ],
    "rules": [
        Job("Rules, of which a few fire", 500, with_few_facts, "run rules.clp", clipspy(*START)),
        Job("Rules that each fire once", 500, with_a_fact_for_each_rule, "run rules.clp", clipspy(*START)),
        Job(
            "Rules of many shapes",
            500,
            lambda folder, size, chance: write(folder / "rules.clp", varied_program(size, chance)),
            "run rules.clp",
            clipspy(*START),
        ),
    ],
    "reset": [
        Job("Facts, reset ten times", 10_000, with_resets, "run rules.clp resets.clp", clipspy(RESETS))
    ],
    "facts": [
        Job(
            "`--facts`, CLIPS program",
            100_000,
            with_facts_file,
            "run rules.clp --facts people.fct",
            LOADING_FACTS,
        ),
        Job(
            "`--facts`, Python program",
            100_000,
            with_facts_file,
            "run rules.py --facts people.fct",
            LOADING_FACTS,
            same_lines_in_any_order,
        ),
    ],
    "watch": [
        Job(
            "`--watch rules,facts`, firings",
            10_000,
            greeting,
            "run rules.clp --watch rules,facts",
            clipspy("(reset)", "(watch rules)", "(watch facts)", "(run)"),
        )
    ],
    "compare": [
        Job("`compare`, firings", 2_000, greeting, "compare rules.clp --json", None, found_no_difference)
    ],
    "translate": [
        Job("`translate`, rules", 200, with_few_facts, "translate rules.clp", None, translation_agrees),
        Job(
            "`id3 --emit clips`, rows",
            2_000,
            with_table,
            "id3 table.csv --emit clips",
            None,
            clips_takes_every_rule,
        ),
    ],
}


def start_up(folder, chance):
    with_deffacts(folder, OLDEST, 3, chance)
    given = "    @DefFacts()\n    def given(self): yield Person(id=0, age=99, score=0.95)\n"
    write(folder / "rules.py", OLDEST_IN_PYTHON, given)
    commands = {
        "Python imports experta": [PYTHON, "-c", IMPORT_EXPERTA],
        "A clipspy script, small program": clipspy(*START),
        "`defrule run`, small CLIPS program": [*DEFRULE, "run", "rules.clp"],
        "`defrule run`, small Python program": [*DEFRULE, "run", "rules.py"],
    }
    runs = {title: best(command, folder) for title, command in commands.items()}
    experta, real, ours, in_python = runs.values()
    if not same_lines(ours, real, folder) or in_python.digest != zlib.crc32(b"0\n"):
        sys.exit("start-up: results differ")
    print("\n| Start-up | ms | Times experta's import | MB |\n" + "|---" * 4 + "|")
    for title, each in runs.items():
        ratio = each.seconds / experta.seconds
        print(f"| {title} | {each.seconds * 1000:.0f} | {ratio:.2f} | {each.megabytes:.0f} |")


def race(job, size, folder, chance):
    job.prepare(folder, size, chance)
    ours = best([*DEFRULE, *job.command.split()], folder, "ours")
    theirs = job.peer and best(job.peer, folder)
    if not job.check(ours, theirs, folder):
        sys.exit(f"{job.title}, {size:,}: results differ")
    peer = (
        f"{theirs.seconds:.2f} | {theirs.megabytes:.0f} | {theirs.seconds / ours.seconds:.2f}x"
        if theirs
        else "| |"
    )
    print(f"| {job.title} | {size:,} | {ours.seconds:.2f} | {ours.megabytes:.0f} | {peer} |", flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=["start-up", *JOBS], default=["start-up", *JOBS])
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args(arguments)
    print(f"seed {options.seed}")
    chance = random.Random(options.seed)
    jobs = [job for name in options.only for job in JOBS.get(name, ())]
    with tempfile.TemporaryDirectory() as folder:
        if "start-up" in options.only:
            start_up(Path(folder), chance)
        if jobs:
            print("\n| Whole command | Size | Ours s | MB | CLIPS s | MB | Speed |\n" + "|---" * 7 + "|")
        for job in jobs:
            for size in (job.size, job.size * 10):
                race(job, size, Path(folder), chance)


if __name__ == "__main__":
    main()
