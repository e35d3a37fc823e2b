"""Tables as the Python interface returns them."""

import pandas as pd
import polars as pl

from cisgraph.workspace.stored_run import public


def to_pandas(table: pl.DataFrame) -> pd.DataFrame:
    return public(table).with_columns(pl.col(pl.Enum, pl.Categorical).cast(pl.String)).to_pandas()
