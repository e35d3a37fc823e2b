"""Order the edges of a network."""

from dataclasses import dataclass, field

import polars as pl

from cisgraph.inference.network import Network


@dataclass(frozen=True)
class Ranking:
    columns: pl.DataFrame
    """score, then whatever explains it: one row per row of the network's edges."""
    notes: list[str] = field(default_factory=list)


def rank(network: Network) -> Ranking:
    """More signed regions first, and Findr's score on top."""
    score = 1 - 1 / (1 + pl.col("regions")) + pl.col("findr_score").fill_null(0)
    return Ranking(network.edges.select(score=score))
