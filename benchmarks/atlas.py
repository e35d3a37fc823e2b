"""A simulated atlas against the same at a tenth of the size.

python -m benchmarks.atlas [--scale 1.0]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measure import cisgraph, print_table
from cisgraph.simulate import atlas, simulate
from cisgraph.workspace.view import View


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="the larger study's share of the full atlas")
    scale = parser.parse_args().scale
    rows, times = [], []
    with tempfile.TemporaryDirectory() as name:
        cisgraph("demo", "--out", Path(name, "demo"))  # Compiles the kernels.
        for number, size in enumerate((atlas(scale / 10), atlas(scale))):
            study, out = simulate(Path(name, f"study{number}"), size).study_file, Path(name, f"out{number}")
            cost = cisgraph("run", study, "--out", out)
            times.append(cost.seconds)
            with View(out) as view:
                counts = view.run().record["summary"]["counts"]
                sizes = [
                    size.regions,
                    counts["candidates"],
                    counts["edges"],
                    sum(p.triples for p in view.parts),
                ]
            costs = [f"{cost.seconds:.1f}", f"{cost.seconds / times[0]:.1f}", f"{cost.gigabytes:.2f}"]
            rows.append([*(f"{count:,}" for count in sizes), *costs])
    print_table(["Regions", "Candidates", "Edges", "Triples", "Seconds", "Ratio", "Peak GB"], rows)


if __name__ == "__main__":
    main()
