"""The rule programs that the engine is timed on, each with facts made afresh from a seed."""

import gzip
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from defrule.rules.builtin import BUILTINS

PROGRAMS = Path(__file__).with_name("programs")
CLIPS_EXAMPLES = Path("/usr/share/doc/clips-common/examples")  # Debian's, used where they are installed


@dataclass(frozen=True)
class Workload:
    name: str
    rules: Callable[[int], str]  # CLIPS text, given the size
    facts: Callable[[int, random.Random], list]  # (relation, fields or slots) pairs
    result: str  # the relation that holds the answer
    sizes: tuple  # small, usual and ten times the work
    python_size: int = 0  # what stock Experta can finish; 0 if there is no Python version
    one_answer: bool = True  # in whatever order the rules fire


def program(name):
    return lambda size: (PROGRAMS / f"{name}.clp").read_text()


def knn_facts(size, rng):
    choices = ("small medium large", "red green blue", "brick sphere pillar wedge", "yes no")
    items = [("item", (n, *(rng.choice(words.split()) for words in choices))) for n in range(1, size + 1)]
    return items + [("predict", (n,)) for n in rng.sample(range(1, size + 1), size // 10)]


def manners_facts(size, rng):
    sexes = ["m", "f"] * (size // 2)
    rng.shuffle(sexes)
    guests = [
        ("guest", {"name": f"n{n}", "sex": sex, "hobby": hobby})
        for n, sex in enumerate(sexes)
        for hobby in rng.sample(["chess", "golf", "opera"], rng.randint(2, 3))
    ]
    return [*guests, ("last-seat", {"seat": size}), ("tally", {"next": 1}), ("stage", {"name": "start"})]


def sudoku_facts(size, rng):
    """A random grid with boxes of `size` by `size`, and a little under half of its cells given."""
    side = size * size
    rows, columns = (
        [band * size + n for band in rng.sample(range(size), size) for n in rng.sample(range(size), size)]
        for _ in range(2)
    )
    digits = rng.sample(range(1, side + 1), side)
    facts, given = [], []
    for cell in range(side * side):
        row, column = divmod(cell, side)
        units = (f"row{row}", f"column{column}", f"box{row // size * size + column // size}")
        facts += [("member-of", {"cell": cell, "unit": unit}) for unit in units]
        facts += [("option", {"cell": cell, "digit": digit}) for digit in range(1, side + 1)]
        if rng.random() < 0.15 + size / 10:
            digit = digits[(size * (rows[row] % size) + rows[row] // size + columns[column]) % side]
            given.append(("solved", {"cell": cell, "digit": digit}))
    return [*facts, *given, ("effort", {"level": 1})]


def zebra_facts(size, rng):
    things = """english spanish ukrainian norwegian japanese red ivory green yellow blue dog snails fox horse
        zebra coffee tea milk juice water old-gold chesterfield lucky-strike parliament kools""".split()  # noqa: SIM905
    return [("thing", {"name": name, "houses": size}) for name in rng.sample(things, len(things))]


def closure_facts(size, rng):
    edges = [(n, n + 1) for n in range(size - 1)] + [sorted(rng.sample(range(size), 2)) for _ in range(size)]
    rng.shuffle(edges)
    return [("edge", {"source": source, "target": target}) for source, target in edges]


def counter_facts(size, rng):
    return [("limit", {"value": size}), ("counter", {"value": 0, "total": rng.randrange(100)})]


def flat_rules(size):
    return "(deftemplate order (slot id) (slot product) (slot amount))\n" + "".join(
        f"(defrule price-{n} (order (id ?id) (product p{n}) (amount ?amount&:(> ?amount {n % 50})))"
        f" => (assert (discount ?id {n % 7})))\n"
        for n in range(flat_rule_count(size))
    )


def flat_rule_count(size):
    return min(1000, size // 20)


def flat_facts(size, rng):
    products = flat_rule_count(size)
    return [
        ("order", {"id": n, "product": f"p{rng.randrange(products)}", "amount": rng.randrange(100)})
        for n in range(size)
    ]


def churn_facts(size, rng):
    return [("limit", {"value": size})]


def example(*names):
    paths = [path for name in names for path in CLIPS_EXAMPLES.glob(f"{name}.clp*")]
    return "\n".join((gzip.open if path.suffix == ".gz" else open)(path, "rt").read() for path in paths)


def clips_sudoku(puzzle):
    return example("sudoku/sudoku", "sudoku/solve", "sudoku/output-none", f"sudoku/puzzles/grid3x3-p{puzzle}")


WORKLOADS = [
    Workload(
        "knn", lambda size: BUILTINS["slides-knn"].twin, knn_facts, "prediction", (200, 630, 2000), 200, False
    ),
    Workload("manners", program("manners"), manners_facts, "place", (32, 128, 256), 32, False),
    Workload("sudoku", program("sudoku"), sudoku_facts, "solved", (3, 4, 6), 3),
    Workload("zebra", program("zebra"), zebra_facts, "answer", (5, 6, 7), 6),
    Workload("closure", program("closure"), closure_facts, "reach", (50, 400, 1260), 70),
    Workload("counter", program("counter"), counter_facts, "counter", (10_000, 10**5, 10**6), 30_000),
    Workload("flat", flat_rules, flat_facts, "discount", (2000, 10**5, 10**6), 4000),
    Workload("churn", program("churn"), churn_facts, "record", (10**4, 10**5, 10**6), 20_000),
]
if CLIPS_EXAMPLES.exists():
    WORKLOADS.append(Workload("clips-sudoku", clips_sudoku, lambda size, rng: [], "possible", (1, 17, 18)))
BY_NAME = {workload.name: workload for workload in WORKLOADS}
