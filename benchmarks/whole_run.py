"""A whole run against the paper's design and against its floor; second runs; start-up times.

python -m benchmarks.whole_run [STUDY.toml] [--no-paper]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyoxigraph as ox

from benchmarks.measure import DATA, cisgraph, print_table
from benchmarks.paper_design import run_paper_design
from cisgraph.workspace.stores import triple_files
from cisgraph.workspace.view import View

REGULATORS = """SELECT ?tf ?sign ?score {
  VALUES ?name { "" }
  ?gene rdfs:label ?name . ?edge cg:gene ?gene ; cg:sign ?sign ; cg:score ?score ; cg:tf/rdfs:label ?tf }"""


def bare_load(workspace: Path, scratch: Path) -> tuple[float, int]:
    """Seconds for one bulk load per graph of the triples that the run wrote, and their number."""
    store, seconds = ox.Store(scratch), 0.0
    with View(workspace) as view:
        for run in (None, *view.run_names):
            files = [
                file for part in view.parts if part.run == run for file in triple_files(view.folder(part))
            ]
            document = b"".join(pa.input_stream(file).read() for file in files)
            graph = None if run is None else ox.NamedNode(view.iris.of("run", run))
            start = time.perf_counter()
            store.bulk_load(document, ox.RdfFormat.N_TRIPLES, to_graph=graph, lenient=True)
            seconds += time.perf_counter() - start
        return seconds, sum(part.triples for part in view.parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", type=Path, default=DATA / "heme" / "study.toml")
    parser.add_argument(
        "--no-paper", action="store_true", help="skip the paper's design, which takes minutes"
    )
    options = parser.parse_args()
    if not options.study.exists():
        raise SystemExit(f"Not run: {options.study} is absent.")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        out = scratch / "workspace"
        cisgraph("demo", "--out", scratch / "demo")  # Compiles the kernels, which happens once per install.
        first = cisgraph("run", options.study, "--out", out)
        rows = [["Whole run", f"{first.seconds:.1f}", f"peak {first.gigabytes:.2f} GB"]]
        with View(out) as view:
            gene, edges = view.run().table("edges")["gene"][0], len(view.run().table("edges"))
            by_regulus = (view.run().table("edges")["regions"] > 0).sum()
        quick = {"`cisgraph --help`": ["--help"]}
        quick[f"`cisgraph query`, regulators of {gene}"] = ["query", out, REGULATORS, "--set", f"name={gene}"]
        for label, arguments in quick.items():
            seconds = statistics.median(cisgraph(*arguments).seconds for _ in range(5))
            rows.append([label, f"{seconds:.2f}", "median of 5"])
        floor, triples = bare_load(out, scratch / "floor")
        rows.append(
            [
                f"Bare load of its {triples:,} triples",
                f"{floor:.1f}",
                f"run / floor {first.seconds / floor:.2f}",
            ]
        )
        if not options.no_paper:
            stages, found = run_paper_design(out, scratch / "paper")
            if found != by_regulus:
                raise SystemExit(f"The paper's design found {found:,} edges, and the run {by_regulus:,}.")
            total = sum(stages.values())
            parts = ", ".join(f"{stage} {seconds:.0f}" for stage, seconds in stages.items())
            rows.append(
                [
                    f"The paper's design ({parts})",
                    f"{total:.1f}",
                    f"{total / first.seconds:.1f} times the run",
                ]
            )
        for deviation in (0, 2):
            second = cisgraph(
                "run", options.study, "--out", out, "--name", "second", "--deviation", deviation
            )
            with View(out) as view:
                size = len(view.run().table("edges")) / edges
            label = f"Second run, δ = {deviation} ({size:.2f} times the edges)"
            rows.append(
                [label, f"{second.seconds:.1f}", f"{second.seconds / first.seconds:.2f} of the first"]
            )
            removal = cisgraph("remove", out, "second")
        rows.append(["Removing that run", f"{removal.seconds:.1f}", ""])
    print_table(["Work", "Seconds", "Against"], rows)


if __name__ == "__main__":
    main()
