"""The learners beside Weka and scikit-learn, and the readers beside pandas.

python -m tests.benchmarks.learners [commands] [held-out] [python] [formats] [--rows 150,20000,1000000]

Prints Markdown tables. Every contestant runs in a process of its own, which gives its peak memory (that of
the largest process, if it starts workers). Needs a POSIX system. By default only `held-out` has a million
rows; `--rows 1000000` gives them to the other parts, which takes several minutes more.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import numpy as np

WEKA_JAR = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
ROOT = Path(__file__).parents[2]
FEATURES = [f"f{number}" for number in range(8)]
LEVELS = ("low", "mid", "high", "top")
MOST_ROWS = {".xlsx": 50_000, ".fct": 200_000}
OUR_LIMIT = 3600  # seconds
QUICK = 2.5  # seconds, under which the best of three runs counts

# Weka's Id3 and Prism take only nominal features.
COMMANDS = {
    "knn": (["lazy.IBk", "-K", "3"], "numeric"),
    "id3": (["trees.Id3"], "nominal"),
    "prism": (["rules.Prism"], "nominal"),
    "1r": (["rules.OneR"], "numeric"),
}


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str | None  # None if it ran out of time


def run(command, limit):
    first = run_once(command, limit)
    more = [run_once(command, limit) for _ in range(2)] if first.seconds < QUICK and first.output else []
    return min([first, *more], key=lambda result: result.seconds)


def run_once(command, limit):
    # An installed package has its bytecode on disk.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, cwd=ROOT, env=environment
        )
        timer = threading.Timer(limit, process.terminate)
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = status
        timer.cancel()
        output.seek(0)
        errors.seek(0)
        if status and seconds < limit:
            sys.exit(f"{command} failed:\n{errors.read()}")
        return Run(seconds, usage.ru_maxrss / 1024, None if status else output.read())


def run_here(job, *arguments, limit):
    """Run one of the functions below, which times itself."""
    call = f"from tests.benchmarks.learners import {job}; {job}(*{arguments!r})"
    runs = [timed_within(call, limit)]
    if runs[0][0].seconds < QUICK and runs[0][0].output:
        runs += [timed_within(call, limit) for _ in range(2)]
    return min(runs, key=lambda pair: pair[0].seconds)


def timed_within(call, limit):
    result = run_once([sys.executable, "-c", call], limit)
    if result.output is None:
        return result, None
    result.seconds, answer = json.loads(result.output)
    return result, answer


def make_data(rows, seed, noise, places=None):
    """Three classes that depend on three of eight features, with some labels wrong."""
    chance = np.random.default_rng(seed)
    x = chance.random((rows, len(FEATURES)))
    quarters = (x * 4).astype(int)
    y = np.where(quarters[:, 0] > 1, 0, np.where(quarters[:, 1] + quarters[:, 2] > 3, 1, 2))
    y = np.where(chance.random(rows) < noise, chance.integers(3, size=rows), y)
    return (x.round(places) if places else x), quarters, np.array(["a", "b", "c"])[y]


def write_data(path, kind, rows, seed, noise):
    x, quarters, y = make_data(rows, seed, noise, places=5)
    cells = x if kind == "numeric" else np.array(LEVELS, object)[quarters]
    records = ([*row.tolist(), str(label)] for row, label in zip(cells, y, strict=True))
    if path.endswith(".xlsx"):
        import openpyxl

        book = openpyxl.Workbook(write_only=True)
        page = book.create_sheet()
        for record in [*FEATURES, "class"], *records:
            page.append(record)
        book.save(path)
    else:
        with open(path, "w") as file:
            file.writelines(_lines(path, kind, records))
    print("[0, null]")


def _lines(path, kind, records):
    if path.endswith(".fct"):
        yield from (f"(item {n} {' '.join(map(str, record))})\n" for n, record in enumerate(records, 1))
        return
    if path.endswith(".arff"):
        declared = "numeric" if kind == "numeric" else "{" + ",".join(LEVELS) + "}"
        yield "@relation made\n" + "".join(f"@attribute {name} {declared}\n" for name in FEATURES)
        yield "@attribute class {a,b,c}\n@data\n"
    lines = (",".join(map(str, record)) + "\n" for record in records)
    if path.endswith(".csv"):
        yield ",".join([*FEATURES, "class"]).replace(",", ";" if "german" in path else ",") + "\n"
    yield from (line.replace(",", ";").replace(".", ",") for line in lines) if "german" in path else lines


def made(folder, name, kind, rows, options):
    """Written by a child, since a child's peak memory starts from its parent's."""
    path = Path(folder, f"{kind}-{rows}-{name}")
    if not path.exists():
        run_here("write_data", str(path), kind, rows, options.seed + rows, options.noise, limit=OUR_LIMIT)
    return str(path)


def peer_limit(ours, options):
    """A peer is never stopped before it has had longer than we took."""
    return max(options.limit, 1.1 * ours.seconds)


def heading(title):
    print(f"\n### {title}\n")
    line("Work", "Rows", "defrule", "Peer", "Its time", "Ratio", "MB, ours and its", "Check")
    line("---", "--:", "--:", "---", "--:", "--:", "--:", "---")


def line(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def show(work, rows, ours, peer_name, peer, agreement):
    def seconds(result):
        return f"{result.seconds:.3g} s" if result.output else f"stopped at {result.seconds:.0f} s"

    ratio = peer.seconds / ours.seconds
    bound = "under " if not ours.output else "over " if not peer.output else ""
    memory = f"{ours.megabytes:.0f}, {peer.megabytes:.0f}"
    line(
        work, f"{rows:,}", seconds(ours), peer_name, seconds(peer), f"{bound}{ratio:.2f}x", memory, agreement
    )
    return ratio


def cross_validating(folder, options):
    return whole_commands(folder, options, "Whole 10-fold commands", (150, 20_000, 200_000), held_out=False)


def holding_out(folder, options):
    title = "Whole commands: learn, then test on a tenth as many rows"
    return whole_commands(folder, options, title, (1_000_000,), held_out=True)


def whole_commands(folder, options, title, usual_sizes, held_out):
    if not (WEKA_JAR.exists() and shutil.which("java")):
        print("\nWeka is not installed; set WEKA_JAR")
        return True
    heading(title)
    agreed = True
    for rows in options.rows or usual_sizes:
        ratios, bound = [], ""
        tested = max(rows // 10, 15) if held_out else rows
        for name, ((scheme, *settings), kind) in COMMANDS.items():
            path = made(folder, "data.arff", kind, rows, options)
            test = held_out and made(folder, "data.arff", kind, tested, options)
            our_way, its_way = (["--test", test], ["-T", test]) if test else (["--cv", 10], ["-x", 10])
            ours = run([sys.executable, "-m", "defrule", name, path, *our_way], OUR_LIMIT)
            java = ["java", "-Xmx4g", "-cp", WEKA_JAR, f"weka.classifiers.{scheme}", *settings]
            weka = run([*java, "-t", path, *its_way, "-v"], peer_limit(ours, options))  # -v: no training test
            close, agreement = True, "not checked"
            if ours.output and weka.output:
                close, agreement = accuracies(ours.output, weka.output, tested)
            else:
                bound = "over "
            agreed &= close
            ratios.append(show(f"`{name}`, {kind}", rows, ours, "Weka", weka, agreement))
        line(
            "**Geometric mean**", f"{rows:,}", "", "", "", f"**{bound}{geometric_mean(ratios):.2f}x**", "", ""
        )
    return agreed


def accuracies(ours, weka, rows):
    """The folds differ, so accuracy need agree only within chance, and the rows that Weka leaves out."""
    right = int(re.search(r": (\d+) of \d+ right", ours)[1]) / rows
    theirs = int(re.search(r"Correctly Classified Instances +(\d+)", weka)[1]) / rows
    unclassified = re.search(r"UnClassified Instances +(\d+)", weka)
    left_out = int(unclassified[1]) / rows if unclassified else 0
    chance = 0.01 + 1.5 / rows**0.5
    close = -chance <= right - theirs <= chance + left_out
    note = f" ({left_out:.1%} unclassified)" if left_out else ""
    return close, f"{right:.1%} and {theirs:.1%} right{note}" + ("" if close else " DIFFER")


def fit_and_predict(name, rows, seed, noise):
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.tree import DecisionTreeClassifier

    from defrule.rules.estimators import ID3Classifier, KNNClassifier

    estimator = {
        "knn": KNNClassifier(3, scale=False),
        "knn peer": KNeighborsClassifier(3),
        "id3": ID3Classifier(),
        "id3 peer": DecisionTreeClassifier(criterion="entropy"),
    }[name]
    x, _, y = make_data(rows + max(rows // 10, 15), seed, noise)
    start = time.perf_counter()
    predicted = estimator.fit(x[:rows], y[:rows]).predict(x[rows:])
    print(json.dumps([time.perf_counter() - start, predicted.tolist()]))


def through_python(_folder, options):
    """Fit, then predict a tenth as many rows. KNN must agree on every row; trees break ties differently."""
    heading("From Python: fit, then predict a tenth as many rows")
    agreed = True
    for rows in options.rows or (150, 10_000, 100_000):
        data = rows, options.seed, options.noise
        for name, least in ("knn", 1), ("id3", 0.9 if rows > 1000 else 0.6):
            ours, mine = run_here("fit_and_predict", name, *data, limit=OUR_LIMIT)
            peer, theirs = run_here("fit_and_predict", f"{name} peer", *data, limit=peer_limit(ours, options))
            agreement = "not checked"
            if mine and theirs:
                same = np.mean(np.array(mine) == np.array(theirs))
                agreed &= bool(same >= least)
                agreement = f"{same:.1%} the same" + ("" if same >= least else " DIFFER")
            show(name.upper(), rows, ours, "scikit-learn", peer, agreement)
    return agreed


def read_ours(path):
    from defrule.facts.reading import read_table

    start = time.perf_counter()
    total = sum(feature.data.sum() for feature in read_table(path).features)
    print(json.dumps([time.perf_counter() - start, total]))


def read_peer(path):
    import clips
    import pandas as pd
    from scipy.io import arff

    start = time.perf_counter()
    if path.endswith(".fct"):
        environment = clips.Environment()
        environment.load_facts(path)
        seconds = time.perf_counter() - start
        print(json.dumps([seconds, sum(sum(tuple(fact)[1:-1]) for fact in environment.facts())]))
        return
    if path.endswith(".arff"):
        columns = arff.loadarff(path)[0]
    elif path.endswith(".xlsx"):
        columns = pd.read_excel(path)
    else:
        columns = pd.read_csv(path, **({"sep": ";", "decimal": ","} if "german" in path else {}))
    print(json.dumps([time.perf_counter() - start, sum(columns[name].sum() for name in FEATURES)]))


def formats(folder, options):
    peers = {
        "a.csv": "pandas",
        "german.csv": "pandas",
        "a.arff": "SciPy",
        "a.xlsx": "pandas",
        "a.fct": "CLIPS",
    }
    heading("Reading a file of eight numbers and a class in each row")
    agreed = True
    for rows in options.rows or (20_000, 200_000):
        for name, peer_name in peers.items():
            if rows > MOST_ROWS.get(Path(name).suffix, rows):
                continue
            path = made(folder, name, "numeric", rows, options)
            ours, mine = run_here("read_ours", path, limit=OUR_LIMIT)
            peer, theirs = run_here("read_peer", path, limit=peer_limit(ours, options))
            agreement = "not checked"
            if mine and theirs:
                agreed &= (same := bool(np.isclose(mine, theirs, rtol=1e-9)))
                agreement = "same sum" if same else "sums DIFFER"
            show(
                "csv, decimal commas" if "german" in name else name.removeprefix("a."),
                rows,
                ours,
                peer_name,
                peer,
                agreement,
            )
    return agreed


PARTS = {"commands": cross_validating, "held-out": holding_out, "python": through_python, "formats": formats}


def sizes(text):
    return [int(size) for size in text.split(",")]


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--rows", type=sizes, help="sizes, with commas between; each part has its own")
    parser.add_argument("--noise", type=float, default=0.05, help="the share of labels drawn at random")
    parser.add_argument("--seed", type=int, default=int.from_bytes(os.urandom(3)))
    parser.add_argument("--limit", type=float, default=30, help="seconds before a slower peer is stopped")
    options = parser.parse_args(arguments)
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    print(f"Seed {options.seed}, {options.noise:.0%} of labels random. Above 1x, defrule is faster.")
    print("Where a peer was stopped, the ratio is only a lower bound, and the results are not checked.")
    with tempfile.TemporaryDirectory() as folder:
        agreed = [PARTS[part](folder, options) for part in options.parts or PARTS]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
