"""The engine beside CLIPS 6.4.2 and stock Experta. Every figure is from a new process; results must agree.

python -m tests.benchmarks.engine [clips] [experta] [memory] [--only knn lex] [--sizes small usual]
"""

import argparse
import json
import random
import subprocess
import sys
from statistics import geometric_mean

from tests.benchmarks.workloads import BY_NAME, READINGS, WORKLOADS

SIZES = ("small", "usual", "large")


def contend(side, workload, size, options, module="contender"):
    arguments = (side, workload.name, size, options.seed)
    command = [sys.executable, "-m", f"tests.benchmarks.{module}", *map(str, arguments)]
    runs = []
    while not runs or (len(runs) < options.repeats and runs[0]["run"] + runs[0]["load"] < 2):
        runs.append(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))
    return min(runs, key=lambda run: run["run"])


def must_agree(workload, ours, theirs, *keys):
    if any(ours[key] != theirs[key] for key in keys):
        sys.exit(f"{workload.name}: results differ\n{ours}\n{theirs}")


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def table(title, *headings):
    print(f"\n{title}\n")
    row(*headings)
    print(f"{'|---' * len(headings)}|")


def summary(speeds, digits):
    """Of one column of speeds, by program. A mean can hide behind a program or two, so those are shown."""
    ranked = sorted(speeds, key=speeds.get)
    parts = [f"geometric mean {geometric_mean(speeds.values()):.{digits}f}x"]
    if rest := [speeds[name] for name in ranked[:-2]]:
        parts.append(f"without {ranked[-1]} and {ranked[-2]} {geometric_mean(rest):.{digits}f}x")
    return "; ".join([*parts, f"worst {ranked[0]} {speeds[ranked[0]]:.{digits}f}x"])


def both_on_clp(workload, size, options):
    real, ours = (contend(side, workload, size, options) for side in ("clips", "clp"))
    must_agree(workload, ours, real, "firings", "digest")
    return real, ours


def against_clips(workloads, options):
    for size_name in options.sizes:
        table(
            f".clp programs against CLIPS, {size_name} size",
            *("Program", "Size", "Firings", "CLIPS s", "Ours s", "Speed"),
            *("Load s: CLIPS, ours", "MB: CLIPS, ours"),
        )
        speeds = {}
        for workload in workloads:
            size = workload.sizes[SIZES.index(size_name)]
            real, ours = both_on_clp(workload, size, options)
            speed = speeds[workload.name] = real["run"] / ours["run"]
            row(
                *(workload.name, f"{size:,}", f"{real['firings']:,}"),
                *(f"{real['run']:.4f}", f"{ours['run']:.4f}", f"{speed:.2f}x"),
                *(
                    f"{real['load']:.3f}, {ours['load']:.3f}",
                    f"{real['megabytes']:.0f}, {ours['megabytes']:.0f}",
                ),
            )
        print(f"\n{'Compiled' if ours['compiled'] else 'Uncompiled'}, {size_name}: {summary(speeds, 2)}")


def against_experta(workloads, options):
    workloads = [workload for workload in workloads if workload.python_size]
    if not workloads:
        return
    speeds = {"Speed": {}, "Unchanged": {}, "Uncompiled": {}}
    table("Python classes against stock Experta", "Program", "Size", "Stock s", "Ours s", *speeds)
    for workload in workloads:
        size = workload.python_size
        stock, ours, unchanged = (
            contend(side, workload, size, options) for side in ("experta", "python", "unchanged")
        )
        uncompiled = contend("python", workload, size, options, "uncompiled")
        if uncompiled["compiled"]:
            sys.exit("the compiled kernel could not be hidden")
        for column, each in zip(speeds.values(), (ours, unchanged, uncompiled), strict=True):
            must_agree(workload, each, stock, "digest" if workload.one_answer else "count")
            column[workload.name] = stock["run"] / each["run"]
        cells = (f"{column[workload.name]:.1f}x" for column in speeds.values())
        row(workload.name, f"{size:,}", f"{stock['run']:.2f}", f"{ours['run']:.3f}", *cells)
    print("", *(f"{heading}: {summary(column, 1)}" for heading, column in speeds.items()), sep="\n")


def memory(_workloads, options):
    table("Peak memory for four-slot facts", "Facts", "CLIPS MB", "Ours MB", "Ours over CLIPS's")
    real, ours = (run["megabytes"] for run in both_on_clp(READINGS, options.facts, options))
    row(f"{options.facts:,}", f"{real:.0f}", f"{ours:.0f}", f"{ours / real:.2f}")


PARTS = {"clips": against_clips, "experta": against_experta, "memory": memory}


def main(arguments=None):
    names = [workload.name for workload in WORKLOADS]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--facts", type=int, default=10**6, help="how many to weigh")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--repeats", type=int, default=3, help="of the short runs; the best counts")
    options = parser.parse_args(arguments)
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    print(f"seed {options.seed}")
    for part in options.parts or PARTS:
        PARTS[part]([BY_NAME[name] for name in options.only], options)


if __name__ == "__main__":
    main()
