"""`cisgraph remove`."""

from pathlib import Path

import click

from cisgraph.cli._options import workspace_argument


@click.command("remove")
@workspace_argument
@click.argument("run")
def command(workspace: Path, run: str) -> None:
    """Remove a run and free its disk space."""
    from cisgraph.progress_bars import progress_bars
    from cisgraph.workspace.transaction import remove_run

    with progress_bars():
        remove_run(workspace, run)
    click.echo(f"Removed the run {run}.")
