"""Records what real CLIPS prints when it runs the slides' KNN, whose code is not ours to keep.

python -m tests.slides.record FILE.clp...

The files hold the six defrules of K. Riggs, "Classification by KNN" (2004), after the `?*K*`, `distance` and
`mostfrequent` that the slides use but leave out. The recordings in traces/ are from CLIPS 6.4.2.
"""

import random
import re
import sys
from pathlib import Path

import clips

TRACES = Path(__file__).with_name("traces")
CASES = ["predict-6", *(f"ties-{n:02}" for n in range(25))]


def recording(case):
    return (TRACES / f"{case}.trace").read_text()


def given_facts(case):
    """A recording opens with the facts that it was given."""
    return re.findall(r"\(.*\)", recording(case).partition("FIRE")[0])


def clips_trace(paths, facts):
    written = []

    class Recorder(clips.Router):
        def query(self, name):
            return name == "stdout"

        def write(self, name, text):
            written.append(text)

    environment = clips.Environment()
    environment.add_router(Recorder("recorder", 40))
    for path in paths:
        environment.load(str(path))
    environment.reset()
    environment.eval("(progn (watch rules) (watch facts))")
    for fact in facts:
        environment.assert_string(fact)
    environment.run()
    environment.eval("(unwatch all)")
    return "".join(written)


def slides_facts():
    from defrule.facts.datasets import load_dataset

    table = load_dataset("slides")
    rows = zip(
        table.ids.tolist(), *(column.values() for column in (*table.features, table.target)), strict=True
    )
    return [*(f"(item {' '.join(map(str, row))})" for row in rows), "(predict 6)"]


def random_facts(seed):
    """So few values that many distances tie."""
    draw = random.Random(seed)
    choices = ["small", "medium", "large"], ["red", "green"], ["brick", "wedge"], "abc"
    count = draw.randint(4, 12)
    facts = [f"(item {n} {' '.join(map(draw.choice, choices))})" for n in range(count)]
    facts += [f"(predict {n})" for n in draw.sample(range(count), draw.randint(1, 3))]
    draw.shuffle(facts)
    return facts


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    for case in CASES:
        facts = slides_facts() if case == "predict-6" else random_facts(case)
        (TRACES / f"{case}.trace").write_text(clips_trace(sys.argv[1:], facts) + "\n")
