"""Keep a run's latest evaluation with it, for the pages and the report."""

import polars as pl

from cisgraph.errors import WorkspaceError
from cisgraph.evaluation.result import TABLES, Evaluation
from cisgraph.workspace.layout import Part
from cisgraph.workspace.view import Contents, View

_NAME = "evaluation"


def stored_evaluation(view: View, run: str | None = None) -> Evaluation | None:
    name = view.run_part(run).name
    for part in _parts(view, name):
        folder = view.folder(part)
        tables = {table: pl.read_parquet(folder / f"{table}.parquet", glob=False) for table in TABLES}
        return Evaluation(name, tables, part.about["notes"])
    return None


def store_evaluation(view: View, evaluation: Evaluation) -> None:
    """Save it in place of any earlier one."""
    from cisgraph.workspace.transaction import writing

    run = view.run_part(evaluation.run)
    with writing(view.layout.root) as transaction:
        if run not in transaction.parts:
            raise WorkspaceError(f"The run {run.name!r} was replaced or removed meanwhile.")
        folder = transaction.new_folder()
        for name, table in evaluation.tables.items():
            table.write_parquet(folder / f"{name}.parquet")
        transaction.drop(_parts(transaction, run.name))
        transaction.add(folder, "analysis", _NAME, run=run.name, about={"notes": evaluation.notes})


def _parts(contents: Contents, run: str) -> list[Part]:
    return [part for part in contents.of_kind("analysis") if (part.name, part.run) == (_NAME, run)]
