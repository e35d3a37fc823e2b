"""The time and size of the report, and of each page of the explorer.

python -m benchmarks.pages DIR
"""

import statistics
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.measure import cisgraph, print_table
from benchmarks.service import PROGRAMS, fetch, running
from cisgraph.service.pages.links import Links
from cisgraph.workspace.view import View

REPEATS = 5


def addresses(workspace: Path) -> dict[str, str]:
    """The pages of the best edge and of its two ends, and those of the whole run."""
    with View(workspace) as view:
        tf, gene, pattern = (
            view.run().scan("edges").select("tf", "gene", "gene_pattern").head(1).collect().row(0)
        )
    to = Links().to
    pages = {
        "overview": "/",
        "TF": to("/tf", tf),
        "gene": to("/gene", gene),
        "edge": to("/edge", tf=tf, gene=gene),
    }
    pages |= {"pattern": to("/pattern", pattern)} if pattern else {}
    return pages | {name: f"/{name}" for name in ("edges", "regulators", "targets", "active", "checks")}


@click.command(help=__doc__)
@click.argument("workspace", metavar="DIR", type=click.Path(exists=True, path_type=Path))
def main(workspace: Path) -> None:
    with TemporaryDirectory() as folder:
        report = Path(folder, "report.html")
        seconds = cisgraph("report", workspace, "--to", report).seconds
        rows = [["`cisgraph report`", f"{seconds:.2f} s", "", f"{report.stat().st_size / 1e3:,.0f} kB"]]
    serve = [PROGRAMS / "cisgraph", "serve", workspace, "--port", "PORT"]
    pages = addresses(workspace)
    with running(serve, "/sparql") as server, closing(server.connect()) as connection:
        for name, path in pages.items():
            first, size = fetch(connection, path, "text/html")
            later = statistics.median(fetch(connection, path, "text/html")[0] for _ in range(REPEATS))
            rows.append([f"Page: {name}", f"{first:.2f} s", f"{later * 1e3:.0f} ms", f"{size / 1e3:,.0f} kB"])
    print_table(["", "First time", f"Later, median of {REPEATS}", "Size"], rows)


if __name__ == "__main__":
    main()
