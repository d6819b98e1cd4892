"""The engine beside CLIPS 6.4.2 and stock Experta. Every figure is from a new process; results must agree."""

import argparse
import json
import random
import subprocess
import sys
from statistics import geometric_mean

from tests.benchmarks.workloads import BY_NAME

SIZES = ("small", "usual", "large")


def contend(side, workload, size, seed, repeats):
    command = [sys.executable, "-m", "tests.benchmarks.contender", side, workload.name, str(size), str(seed)]
    runs = [json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)]
    while len(runs) < repeats and runs[0]["run"] + runs[0]["load"] < 2:
        runs.append(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))
    return min(runs, key=lambda run: run["run"])


def must_agree(workload, ours, theirs, *keys):
    if any(ours[key] != theirs[key] for key in keys):
        sys.exit(f"{workload.name}: results differ\n{ours}\n{theirs}")


def table(title, *headings):
    print(f"\n{title}\n\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")


def speeds(peer, ours):
    """With our compiling, and without it: the peer builds its network before its clock starts."""
    return peer["run"] / ours["run"], peer["run"] / (ours["run"] - ours["compiling"])


def means(rows, digits):
    return [f"{geometric_mean(column):.{digits}f}x" for column in zip(*rows, strict=True)]


def against_clips(workloads, size_name, seed, repeats):
    table(
        f".clp programs against CLIPS, {size_name} size",
        *("Program", "Size", "Firings", "CLIPS s", "Ours s", "Speed", "Speed, compiled"),
        *("Load s: CLIPS, ours", "MB: CLIPS, ours"),
    )
    ratios = {}
    for workload in workloads:
        size = workload.sizes[SIZES.index(size_name)]
        real, ours = (contend(side, workload, size, seed, repeats) for side in ("clips", "clp"))
        must_agree(workload, ours, real, "firings", "digest")
        first, compiled = ratios[workload.name] = speeds(real, ours)
        print(
            f"| {workload.name} | {size:,} | {real['firings']:,} | {real['run']:.3f} | {ours['run']:.3f} "
            f"| {first:.2f}x | {compiled:.2f}x | {real['load']:.3f}, {ours['load']:.3f} "
            f"| {real['megabytes']:.0f}, {ours['megabytes']:.0f} |",
            flush=True,
        )
    print(f"| geometric mean | | | | | {' | '.join(means(ratios.values(), 2))} | | |")
    return ratios


def against_experta(workloads, seed, repeats):
    table(
        "Python classes against stock Experta",
        *("Program", "Size", "Stock s", "Ours s", "Speed", "Speed, compiled"),
        *("Unchanged: speed", "Unchanged: compiled"),
    )
    ratios = []
    for workload in (workload for workload in workloads if workload.python_size):
        size = workload.python_size
        sides = ("experta", "python", "unchanged")
        stock, ours, unchanged = (contend(side, workload, size, seed, repeats) for side in sides)
        for each in (ours, unchanged):
            must_agree(workload, each, stock, "digest" if workload.one_answer else "count")
        ratios.append((*speeds(stock, ours), *speeds(stock, unchanged)))
        times = f"{stock['run']:.2f} | {ours['run']:.3f}"
        print(f"| {workload.name} | {size:,} | {times} | {' | '.join(means(ratios[-1:], 0))} |", flush=True)
    print(f"| geometric mean | | | | {' | '.join(means(ratios, 0))} |")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BY_NAME, default=list(BY_NAME))
    parser.add_argument("--sizes", nargs="*", choices=SIZES, default=SIZES)
    parser.add_argument("--no-experta", action="store_true")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--repeats", type=int, default=3, help="of the short runs; the best counts")
    options = parser.parse_args(arguments)
    print(f"seed {options.seed}")
    workloads = [BY_NAME[name] for name in options.only]
    ratios = {name: against_clips(workloads, name, options.seed, options.repeats) for name in options.sizes}
    if "usual" in ratios and "churn" in ratios.get("large", ()):
        headline = means({**ratios["usual"], "churn": ratios["large"]["churn"]}.values(), 2)
        print("\nThe usual sizes, but with a million facts in churn: {}, and {} compiled".format(*headline))
    if not options.no_experta:
        against_experta(workloads, options.seed, options.repeats)


if __name__ == "__main__":
    main()
