"""A gene's or region's measurements as a card."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from cisgraph.reporting.cards import Card, figure, message
from cisgraph.reporting.figures.profile import profile
from cisgraph.reporting.topics.inputs import ASSAYS, log_values, populations_of
from cisgraph.service.pages.frame import Visit

_UNITS = {"counts": "log2 (normalised count + 1)", "normalised": "log2 (value + 1)", "log": "log2 value"}
_FLAT = {"0": "Silent in the compared populations.", "5": "Constant across the compared populations."}


def profile_card(visit: Visit, assay: str, row: int, pattern: str | None) -> Card:
    """The compared populations come first, in pattern order."""
    matrix, title = visit.view.study.matrix(assay, [row]), ASSAYS[assay][1]
    logged = log_values(matrix)[0]
    if not np.isfinite(logged).any():
        return message(title, "It was not measured.")
    population = populations_of(visit, matrix.samples)
    values: dict[str, list[float]] = {name: [] for name in visit.run.populations}
    for sample, value in zip(matrix.samples, logged.tolist(), strict=True):
        values.setdefault(population.get(sample) or sample, []).append(value)
    levels = dict(zip(visit.run.populations, pattern or "", strict=False))
    average = fmean if matrix.is_log and assay == "expression" else _log_of_mean
    caption = ""
    if pattern:
        caption = _FLAT.get(
            pattern[0], f"The digits are its levels, from 1 to 4, which make the pattern {pattern}."
        )
    return figure(title, profile(values, _UNITS[matrix.units], levels, average), caption)


def _log_of_mean(logs: Sequence[float]) -> float:
    """Patterns average on the linear scale, and so do the bars."""
    return float(np.logaddexp2.reduce(logs) - np.log2(len(logs)))
