"""Time each question from the command line, imports included: python -m benchmarks.answers DIR

The workspace is copied first, by hard links, since `regulators` writes to it. The gene sets are simulated.
"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cisgraph.workspace.view import View

ROUNDS, SETS = 5, 5000


def linked_copy(source: str, target: str) -> None:
    (shutil.copy if source.endswith(".lock") else os.link)(source, target)


def write_gene_sets(path: Path, genes: list[str]) -> None:
    rng, names = np.random.default_rng(0), np.array(genes)
    with path.open("w") as file:
        for number, size in enumerate(np.geomspace(10, min(1000, len(genes)), SETS).astype(int)):
            file.write("\t".join([f"set{number}", "", *rng.choice(names, size, replace=False)]) + "\n")


def questions(workspace: Path, gmt: Path) -> dict[str, Callable[[int], list[object]]]:
    """Each question's arguments in a given round."""
    with View(workspace) as view:
        run, genes = view.run(), view.study.table("genes")["name"].to_list()
        tf, gene = run.table("edges").select("tf", "gene").row(0)
        targets = set(run.table("edges").filter(tf=tf)["gene"])
        other = next(name for name in run.table("edges")["gene"] if name not in targets and name != tf)
        population = run.populations[0] if run.populations else view.study.table("samples")["population"][0]
    write_gene_sets(gmt, genes)
    storing = {"regulators, storing": lambda at: ["regulators", workspace, "--quantile", 0.7 + at / 100]}
    return (storing if run.populations else {}) | {
        "regulators, not storing": lambda _: ["regulators", workspace, "--no-store"],
        "explain an edge": lambda _: ["explain", workspace, tf, gene],
        "explain a pair that is no edge": lambda _: ["explain", workspace, tf, other],
        "explain a TF": lambda _: ["explain", workspace, tf],
        "active": lambda _: ["active", workspace, population],
        "compare": lambda _: ["compare", workspace, workspace],
        "cluster": lambda _: ["cluster", workspace],
        f"enrich, all TFs in {SETS:,} sets": lambda _: ["enrich", workspace, "--gmt", gmt],
    }


def timed(arguments: list[object]) -> tuple[float, float]:
    """Seconds and CPU seconds."""
    began, cpu_began = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-m", "cisgraph", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    options = parser.parse_args()
    print(f"| Question (median of {options.rounds}) | Seconds | CPU seconds |\n|---|---|---|")
    with tempfile.TemporaryDirectory(dir=options.workspace.resolve().parent) as scratch:
        copy = shutil.copytree(options.workspace, Path(scratch, "copy"), True, copy_function=linked_copy)
        for name, arguments in questions(copy, Path(scratch, "sets.gmt")).items():
            times = [timed(arguments(at)) for at in range(options.rounds)]
            seconds, cpu = map(statistics.median, zip(*times, strict=True))
            print(f"| {name} | {seconds:.2f} | {cpu:.2f} |", flush=True)


if __name__ == "__main__":
    main()
