"""The parts of the score, for a run's own edges and for those of its shuffled copies."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cisgraph.inference.network import Network
from cisgraph.inference.ranking.coherence import mates_binding
from cisgraph.inference.ranking.profiles import (
    Floats,
    Rows,
    by_name,
    expression_profiles,
    matched_profiles,
    multiplied,
    tf_pool,
)
from cisgraph.inference.ranking.sites import PRIOR_TFS, WeighedSites

COHERENCE_POWER = 3
NEGATIVE_SHARE = 0.5
FEW_SAMPLES, MOST_COVARIATION_POWER = 16, 3
"""Past a few samples, a correlation counts in proportion to their number."""
FINDR_SHARE = 0.8

Signed = tuple[NDArray[np.uint32], NDArray[np.uint16]]
"""What `WeighedSites.signed` returns."""


@dataclass(frozen=True)
class Donors:
    """Whose measurements each gene has as a TF, and each region has: row numbers, by row."""

    tfs: NDArray[np.uint32]
    regions: NDArray[np.uint32]


class Scorer:
    """Holds what shuffling leaves as it is: positions, binding and the targets' expression."""

    def __init__(self, network: Network) -> None:
        self.network, study = network, network.study
        self.sites = sites = WeighedSites(study, network.candidates, network.settings.max_distance)
        self.expression = expression = expression_profiles(network)
        self.pool = tf_pool(network, expression.live)
        self.own = Donors(*(np.arange(len(table), dtype=np.uint32) for table in (study.genes, study.regions)))
        self._relative = sites.relative()
        self._mates = mates_binding(self._relative, expression, by_name(study.genes, sites.genes))
        self._mates -= self._mates.sum(axis=1, keepdims=True) / (len(sites.tfs) + PRIOR_TFS)
        self._matched = matched_profiles(network, sites.regions)
        self._matched_row = _places(sites.regions, len(study.regions))
        self._pool_row = _places(self.pool, len(study.genes))
        self._products = multiplied(expression.shapes[self.pool], expression.shapes.T)
        self._usual = self._products.sum(axis=0) / (len(self.pool) + PRIOR_TFS)

    def correlation(self, tf: Rows, gene: Rows) -> Floats:
        """Of the pairs' expression, shrunk where either varies little."""
        return self._products[self._pool_row[tf], gene]

    def parts(
        self, tf: Rows, gene: Rows, bound: NDArray[np.bool_], signed: Signed, donors: Donors
    ) -> pl.DataFrame:
        """The columns of PARTS for the given pairs, of which those marked `bound` are candidates."""
        network, sites, donor = self.network, self.sites, donors.tfs[tf]
        cell = gene[bound], sites.slot_of[tf[bound]]

        def where_bound(values: NDArray[np.floating]) -> Floats:
            part = np.ones(len(tf), np.float32)
            part[bound] = values
            return part

        covarying = sites.covarying(self._matched, donors.tfs, self._matched_row[donors.regions])
        regions, cost = (matrix[cell].astype(np.float32) for matrix in signed)
        deviation = network.regulus.deviation if network.regulus else 0
        excess = self.correlation(donor, gene) - self._usual[gene]
        power = min(max(len(network.study.expression.samples) / FEW_SAMPLES, 1), MOST_COVARIATION_POWER)
        findr = np.nan_to_num(network.findr.scores_of(donor, gene)) if network.findr else np.zeros(len(tf))
        parts = {
            "binding": where_bound(1 + self._relative[cell]),
            "coherence": where_bound(np.exp(COHERENCE_POWER * self._mates[cell])),
            "covariation": np.exp(power * np.maximum(excess, -NEGATIVE_SHARE * excess)),
            "region_covariation": where_bound(covarying[cell] / sites.sums[cell]),
            "fit": where_bound(np.where(regions > 0, regions**0.25 * (2 - cost / (deviation + 1)), 1)),
            "findr_weight": 1 / (1 - FINDR_SHARE * findr),
        }
        return pl.DataFrame(parts).cast(pl.Float64)


def product(parts: pl.DataFrame) -> NDArray[np.float64]:
    return np.asarray(np.prod([column.to_numpy() for column in parts], axis=0))


def _places(rows: NDArray[np.intp], count: int) -> NDArray[np.uint32]:
    """Where each of `count` rows stands in `rows`."""
    places = np.zeros(count, np.uint32)
    places[rows] = np.arange(len(rows))
    return places
