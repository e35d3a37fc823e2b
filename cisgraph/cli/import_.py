"""`cisgraph import`."""

from pathlib import Path
from typing import Any

import click

from cisgraph.cli._options import workspace_argument


@click.command("import")
@workspace_argument
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--name", metavar="NAME", help="What to call the import. Default: after the file.")
@click.option(
    "--format",
    "format_name",
    metavar="FORMAT",
    help="turtle, ntriples, nquads, trig, jsonld, rdfxml or bedpe. Default: that of the file's suffix.",
)
@click.option(
    "--promoter-distance",
    type=int,
    metavar="N",
    help="A loop reaches a gene if its anchor is within this many bases of the TSS. Default: 1000.",
)
@click.option("--replace", is_flag=True, help="Take the place of the import of this name.")
@click.option("--check", is_flag=True, help="Only say whether the file can be imported.")
def command(workspace: Path, file: Path, **options: Any) -> None:
    """Add RDF, or BEDPE loops as region-gene links, to a workspace.

    Queries see an import at once, and later runs take candidates from it. A bad file changes nothing.
    """
    from cisgraph.exchange.imports.parts import import_file
    from cisgraph.progress_bars import progress_bars

    with progress_bars():
        imported = import_file(workspace, file, **options)
    for note in imported.notes:
        click.echo(note)
    if options["check"]:
        click.echo(f"{file} can be imported, and gives {imported.triples:,} triples.")
    else:
        click.echo(f"The import {imported.name} holds {imported.triples:,} triples.")
