"""Keep a run's latest evaluation with it, for the pages and the report."""

import polars as pl

from cisgraph.evaluation.result import TABLES, Evaluation
from cisgraph.workspace.view import View

_NAME = "evaluation"


def stored_evaluation(view: View, run: str | None = None) -> Evaluation | None:
    if (part := view.analysis_part(_NAME, run)) is None:
        return None
    folder = view.folder(part)
    tables = {table: pl.read_parquet(folder / f"{table}.parquet", glob=False) for table in TABLES}
    return Evaluation(part.run, tables, part.about["notes"])


def store_evaluation(view: View, evaluation: Evaluation) -> None:
    """Save it in place of any earlier one."""
    from cisgraph.workspace.transaction import replace_analysis

    replace_analysis(view, evaluation.run, _NAME, evaluation.tables, {"notes": evaluation.notes})
