"""`cisgraph run`."""

from pathlib import Path
from typing import Any

import click

from cisgraph.cli._options import CommandWithSettings, given_settings


@click.command("run", cls=CommandWithSettings)
@click.argument("study", metavar="STUDY.toml", type=click.Path(path_type=Path))
@click.option("--out", required=True, metavar="DIR", type=click.Path(path_type=Path), help="The workspace.")
@click.option("--name", default="main", metavar="RUN", help="The run to make or replace. Default: main.")
def command(study: Path, out: Path, name: str, **options: Any) -> None:
    """Infer a study's network and store it in a workspace.

    Options overrule the study file's settings. Give DIR in place of STUDY.toml to use the study stored there.
    """
    from cisgraph.pipeline.run import run_study, study_file_at
    from cisgraph.progress_bars import progress_bars
    from cisgraph.summary import summary_text

    with progress_bars():
        finished = run_study(study_file_at(study, out), out, name, given_settings(options))
    click.echo(summary_text(finished.record))
    click.echo(f"They are in {out / 'runs' / name / 'edges.tsv'}")
