"""The rule programs that the engine is timed on, each with facts made afresh from a seed."""

import gzip
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from string import ascii_letters

from defrule.rules.builtin import BUILTINS

PROGRAMS = Path(__file__).with_name("programs")
CLIPS_EXAMPLES = Path("/usr/share/doc/clips-common/examples")  # Debian's, used where they are installed


@dataclass(frozen=True)
class Workload:
    name: str
    rules: Callable[[int], str]  # CLIPS text, given the size
    facts: Callable[[int, random.Random], list]  # (relation, fields or slots) pairs
    result: str  # the relation that holds the answer
    sizes: tuple  # small, usual and large: each about ten times the work of the last
    python_size: int = 0  # what stock Experta can finish; 0 if there is no Python version
    one_answer: bool = True  # in whatever order the rules fire

    def text(self, size, facts):
        return f"{self.rules(size)}\n(deffacts given\n{''.join(fact_text(*fact) for fact in facts)})"


def fact_text(relation, contents):
    words = [f"({k} {v})" for k, v in contents.items()] if isinstance(contents, dict) else map(str, contents)
    return f"({relation} {' '.join(words)})\n"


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


def limit_facts(size, rng):
    return [("limit", {"value": size})]


def modules_facts(size, rng):
    products = [
        ("product", {"name": f"p{n}", "price": rng.randint(1, 99), "stock": size // 10}) for n in range(40)
    ]
    return products + [
        ("request", {"id": n, "product": f"p{rng.randrange(40)}", "quantity": rng.randint(1, 9)})
        for n in range(size)
    ]


def logical_facts(size, rng):
    rooms = [("room", {"id": n, "floor": n // 10}) for n in range(size // 20)]
    sensors = [("sensor", {"id": n, "room": n // 3, "value": 20}) for n in range(3 * len(rooms))]
    updates = [
        ("update", {"time": n, "sensor": rng.randrange(len(sensors)), "value": rng.randrange(100)})
        for n in range(size)
    ]
    return [*rooms, *sensors, *updates, ("clock", (0,))]


def lex_facts(size, rng):
    topics = ["billing", "network", "printer", "password"]
    agents = [
        ("agent", {"name": f"{topic}-{n}", "topic": topic, "grade": "junior" if n else "senior"})
        for topic in topics
        for n in range(3)
    ]
    callers = [
        ("caller", {"id": n, "topic": rng.choice(topics), "plan": rng.choice(["basic", "plus", "gold"])})
        for n in range(size)
    ]
    return [*agents, ("agent", {"name": "manager", "topic": "escalated", "grade": "senior"}), *callers]


def mea_facts(size, rng):
    parts = [("part", {"name": n, "parent": rng.randrange(n) if n > 2 else "none"}) for n in range(size)]
    return rng.sample(parts, size)


def salience_facts(size, rng):
    queues = ("print", "scan", "copy")
    return [("head", {"queue": queue, "position": 0}) for queue in queues] + [
        ("job", {"queue": queue, "position": n, "minutes": rng.randint(1, 15)})
        for queue in queues
        for n in range(size // 3)
    ]


def sorting_facts(size, rng):
    return [("numbers", {"values": " ".join(map(str, rng.sample(range(1000), size)))})]


def forall_facts(size, rng):
    degrees = [rng.sample(range(30), 8) for _ in range(5)]
    facts = [
        ("requires", {"degree": n, "course": course}) for n, each in enumerate(degrees) for course in each
    ]
    exams = []
    for student in range(size):
        degree = rng.randrange(len(degrees))
        facts.append(("student", {"id": student, "degree": degree}))
        exams += [
            ("exam", {"student": student, "course": course, "mark": rng.randint(45, 100)})
            for course in degrees[degree]
        ]
    return facts + rng.sample(exams, len(exams))


def ranges_facts(size, rng):
    starts = enumerate(rng.randrange(size * 10) for _ in range(size // 4))
    shifts = [("shift", {"id": n, "start": start, "end": start + rng.randint(20, 90)}) for n, start in starts]
    return shifts + [("incident", {"id": n, "time": rng.randrange(size * 10)}) for n in range(size)]


def first_match_facts(size, rng):
    rooms = [("room", {"number": n, "beds": rng.randint(1, 4)}) for n in range(size)]
    barred = [("barred", {"guest": f"g{n}"}) for n in rng.sample(range(size), size // 20)]
    return rooms + barred + [("booking", {"guest": f"g{n}", "beds": rng.randint(1, 4)}) for n in range(size)]


def all_match_facts(size, rng):
    customers = [("customer", {"id": n}) for n in range(size // 10)]
    return customers + [
        ("sale", {"id": n, "customer": rng.randrange(len(customers)), "amount": rng.randrange(500)})
        for n in range(size)
    ]


def functions_facts(size, rng):
    return [("number", {"value": value}) for value in rng.sample(range(10, 10**5), size)]


def strings_facts(size, rng):
    def word():
        return "".join(rng.choices(ascii_letters, k=rng.randint(4, 9)))

    def line():
        name = [word() for _ in range(rng.randint(2, 3))]
        return f'"{" ".join(name)} <{".".join(name)}@{word()}.example>"'

    return [("line", {"id": n, "text": line()}) for n in range(size)]


def joined_rules(size):
    """A price list with a rule for each product, which joins three facts and looks for a fourth."""
    return """
(deftemplate customer (slot id) (slot region) (slot years))
(deftemplate purchase (slot id) (slot customer) (slot product) (slot amount))
(deftemplate stock (slot product) (slot region) (slot units))
(deftemplate hold (slot customer) (slot product))
(deftemplate offer (slot purchase) (slot percent))
""" + "".join(
        f"""
(defrule offer-{n}
  (purchase (id ?id) (customer ?customer) (product p{n}) (amount ?amount))
  (customer (id ?customer) (region ?region) (years ?years&:(>= ?years {n % 5})))
  (stock (product p{n}) (region ?region) (units ?units&:(>= ?units ?amount)))
  (not (hold (customer ?customer) (product p{n})))
  =>
  (assert (offer (purchase ?id) (percent (+ ?years {n % 7})))))
"""
        for n in range(size)
    )


def joined_facts(size, rng):
    regions, people = ("north", "south"), size // 5
    facts = [
        ("customer", {"id": n, "region": rng.choice(regions), "years": rng.randrange(12)})
        for n in range(people)
    ]
    facts += [
        ("stock", {"product": f"p{n}", "region": region, "units": rng.randrange(100)})
        for n in range(size)
        for region in regions
    ]
    for n in range(3 * size):
        who_and_what = {"customer": rng.randrange(people), "product": f"p{rng.randrange(size)}"}
        facts.append(("purchase", {"id": n, **who_and_what, "amount": rng.randrange(30)}))
        if rng.random() < 0.1:
            facts.append(("hold", who_and_what))
    return facts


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
    Workload("churn", program("churn"), limit_facts, "record", (10**4, 10**5, 400_000), 20_000),
    Workload("modules", program("modules"), modules_facts, "outcome", (2000, 16_000, 120_000)),
    Workload("logical", program("logical"), logical_facts, "alarm", (3000, 18_000, 85_000)),
    Workload("lex", program("lex"), lex_facts, "answer", (3000, 22_000, 130_000)),
    Workload("mea", program("mea"), mea_facts, "built", (3300, 23_000, 95_000)),
    Workload("salience", program("salience"), salience_facts, "served", (1800, 17_000, 100_000)),
    Workload("sorting", program("sorting"), sorting_facts, "numbers", (66, 150, 340)),
    Workload("forall", program("forall"), forall_facts, "graduate", (550, 4000, 18_000)),
    Workload("ranges", program("ranges"), ranges_facts, "on-duty", (550, 1750, 5500)),
    Workload("first-match", program("first-match"), first_match_facts, "room", (520, 1750, 5500)),
    Workload("all-match", program("all-match"), all_match_facts, "statement", (830, 2600, 8200)),
    Workload("functions", program("functions"), functions_facts, "summary", (150, 1500, 14_000)),
    Workload("strings", program("strings"), strings_facts, "label", (800, 7500, 50_000)),
    Workload("joined", joined_rules, joined_facts, "offer", (1000, 4000, 13_000)),
    Workload("objects", program("objects"), limit_facts, "shipped", (2000, 20_000, 200_000)),
    # Real CLIPS stops with a false type error somewhere past 60,000 of these payments.
    Workload("messages", program("messages"), limit_facts, "balance", (500, 5000, 50_000)),
]
if CLIPS_EXAMPLES.exists():
    WORKLOADS.append(Workload("clips-sudoku", clips_sudoku, lambda size, rng: [], "possible", (1, 17, 18)))
READINGS = Workload("readings", program("readings"), limit_facts, "finding", ())  # weighed, not timed
BY_NAME = {workload.name: workload for workload in [*WORKLOADS, READINGS]}
