"""Covariates as users give them, turned into numeric rows."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

NO_VALUE = ("", "na", "n/a", "nan", "null", "none", ".")
SAMPLES_PER_CODE = 4
"""Whole numbers with this many samples to a value, on average, are labels, such as batches 1, 2, 3."""


def cleaned(column: pl.Series) -> pl.Series:
    """Numbers if all the values are, and otherwise labels; null where there is no value."""
    text = column.cast(pl.String).str.strip_chars()
    numbers = text.cast(pl.Float64, strict=False)
    is_numeric = (numbers.is_not_null() | text.is_null() | text.str.to_lowercase().is_in(NO_VALUE)).all()
    if is_numeric and numbers.is_finite().any():
        return numbers.set(~numbers.is_finite().fill_null(False), None)
    return text.replace("", None)


def covariate_rows(columns: Sequence[pl.Series], samples: int) -> NDArray[np.float64]:
    """One row for each numeric column and one for each level of the others. No value is null."""
    rows = [np.empty((0, samples))]
    for column in columns:
        if column.dtype.is_numeric() and not _holds_codes(column):
            rows.append(column.to_numpy()[None])
        else:
            level = column.rank("dense").to_numpy()
            rows.append(level == np.unique(level)[:, None])
    return np.concatenate(rows, dtype=np.float64)


def _holds_codes(column: pl.Series) -> bool:
    return bool((column == column.round()).all()) and column.n_unique() * SAMPLES_PER_CODE <= len(column)
