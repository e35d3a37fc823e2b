"""`cisgraph.circuits`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from cisgraph.api.frames import to_pandas
from cisgraph.evaluation import circuits as method
from cisgraph.workspace.view import View


def circuits(
    workspace: str | PathLike[str],
    run: str | None = None,
    *,
    population: str | Sequence[str] | None = None,
    tf: str | Sequence[str] | None = None,
    top: int | None = None,
) -> pd.DataFrame:
    """An unsigned Regulatory Circuits network for each population: population, tf, gene, weight, region.

    `top` keeps so many of each population's best edges.
    """
    populations, tfs = ([names] if isinstance(names, str) else names for names in (population, tf))
    with View(Path(workspace)) as view:
        return to_pandas(method.circuits(view, run, population=populations, tf=tfs, top=top))
