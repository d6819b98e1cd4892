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


def against_clips(workloads, size_name, seed, repeats):
    print(f"\n.clp programs against CLIPS, {size_name} size\n")
    print(
        "| Program | Size | Firings | CLIPS s | Ours s | Speed | Load: CLIPS s | ours s | MB: CLIPS | ours |"
    )
    print("|---" * 10 + "|")
    ratios = []
    for workload in workloads:
        size = workload.sizes[SIZES.index(size_name)]
        real, ours = (contend(side, workload, size, seed, repeats) for side in ("clips", "clp"))
        must_agree(workload, ours, real, "firings", "digest")
        ratios.append(real["run"] / ours["run"])
        print(
            f"| {workload.name} | {size:,} | {real['firings']:,} | {real['run']:.3f} | {ours['run']:.3f} "
            f"| {ratios[-1]:.2f}x | {real['load']:.3f} | {ours['load']:.3f} "
            f"| {real['megabytes']:.0f} | {ours['megabytes']:.0f} |",
            flush=True,
        )
    print(f"\ngeometric mean {geometric_mean(ratios):.2f}x")


def against_experta(workloads, seed, repeats):
    print("\nPython classes against stock Experta\n")
    print("| Program | Size | Stock s | Ours s | Speed | Unchanged, in Experta's order s | Speed |")
    print("|---" * 7 + "|")
    ratios = {"python": [], "unchanged": []}
    for workload in (workload for workload in workloads if workload.python_size):
        size = workload.python_size
        stock = contend("experta", workload, size, seed, repeats)
        row = f"| {workload.name} | {size:,} | {stock['run']:.2f} |"
        for side, found in ratios.items():
            ours = contend(side, workload, size, seed, repeats)
            must_agree(workload, ours, stock, "digest" if workload.one_answer else "count")
            found.append(stock["run"] / ours["run"])
            row += f" {ours['run']:.3f} | {found[-1]:.0f}x |"
        print(row, flush=True)
    print("\ngeometric means " + " and ".join(f"{geometric_mean(found):.0f}x" for found in ratios.values()))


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
    for size_name in options.sizes:
        against_clips(workloads, size_name, options.seed, options.repeats)
    if not options.no_experta:
        against_experta(workloads, options.seed, options.repeats)


if __name__ == "__main__":
    main()
