"""Sums over the candidate regions of each TF-gene pair. Matrices are genes × the candidates' TFs."""

import numba
import numpy as np
import polars as pl
from numpy.typing import NDArray

from cisgraph.inference.candidates import Candidates
from cisgraph.inference.ranking.profiles import Floats, Matched, Rows
from cisgraph.study import Study

HALF_WEIGHT_DISTANCE = 1_000
IMPORTED_DISTANCE = 10_000
"""What a link counts as when only an import can have made it: off the chromosome, or past the window."""
PRIOR_GENES, PRIOR_TFS = 20, 2
"""Average genes and TFs added to each mean, so that a run on a few of either keeps its contrasts."""


class WeighedSites:
    """A run's candidates, each weighed by its distance, its region's crowding and its site's score."""

    def __init__(self, study: Study, candidates: Candidates, max_distance: int) -> None:
        self.arrays = arrays = candidates.arrays()
        self.tfs = candidates.tfs
        self.shape = len(study.genes), len(self.tfs)
        self.slot_of = np.zeros(self.shape[0], np.uint32)
        """Each TF's column, by gene row."""
        self.slot_of[self.tfs] = np.arange(len(self.tfs))
        self.slots = candidates.slots
        self.site_regions = candidates.sites["region"].to_numpy(writable=True)
        self.regions = np.flatnonzero(np.bincount(self.site_regions))
        self.genes = np.flatnonzero(np.bincount(arrays.gene))
        self.distances = tss_distances(candidates, max_distance)
        self._of_links: Floats = np.reciprocal(1 + self.distances / HALF_WEIGHT_DISTANCE)
        self._of_sites = _site_weights(study, candidates)
        self.sums = self.summed(self._of_links, self._of_sites)

    def relative(self) -> Floats:
        """The sums divided by each TF's mean, and then by each gene's."""
        of_tfs = self.sums.sum(axis=0, dtype=np.float64)
        usual = of_tfs.sum() / max(len(self.genes) * len(self.tfs), 1) or 1
        relative = self.sums / ((of_tfs + PRIOR_GENES * usual) / (len(self.genes) + PRIOR_GENES)).astype("f4")
        of_genes = (relative.sum(axis=1, dtype=np.float64) + PRIOR_TFS) / (len(self.tfs) + PRIOR_TFS)
        relative /= of_genes.astype(np.float32)[:, None]
        return relative

    def covarying(self, matched: Matched, tf_rows: Rows, region_rows: Rows) -> Floats:
        """The sums with each candidate times exp((r(TF, region) + |r(region, gene)|) / 4).

        A TF takes the row of `matched.genes` that `tf_rows` has at its gene row, and a region likewise.
        """
        arrays = self.arrays
        with_tf = _dots(matched.regions, region_rows[self.site_regions], matched.genes, tf_rows[arrays.tf])
        with_gene = _dots(matched.regions, region_rows[arrays.region], matched.genes, arrays.gene)
        return self.summed(
            self._of_links * np.exp(np.abs(with_gene) / 4), self._of_sites * np.exp(with_tf / 4)
        )

    def signed(self, triples: pl.DataFrame) -> tuple[NDArray[np.uint32], NDArray[np.uint16]]:
        """Each pair's number of signed regions and their least cost, from rows of link, site and cost.

        The rows of a triple that takes both signs must be neighbours.
        """
        regions, costs = np.zeros(self.shape, np.uint32), np.zeros(self.shape, np.uint16)
        link, site, cost = (triples[name].to_numpy(writable=True) for name in ("link", "site", "cost"))
        _tally(link, site, cost, self.arrays.gene, self.slots, regions, costs)
        return regions, costs

    def summed(self, of_links: Floats, of_sites: Floats) -> Floats:
        """Each pair's sum of its links' weights times its sites'."""
        sums, arrays = np.zeros(self.shape, np.float32), self.arrays
        _add(arrays.gene, arrays.first, arrays.last, self.slots, of_links, of_sites, sums)
        sums[self.tfs, np.arange(len(self.tfs))] = 0
        return sums


def tss_distances(candidates: Candidates, max_distance: int) -> Floats:
    """Each link's distance to its gene's TSS."""
    distance = pl.when(pl.col("distance") <= max_distance).then("tss_distance").fill_null(IMPORTED_DISTANCE)
    return candidates.links.select(distance.cast(pl.Float32)).to_series().to_numpy()


def site_quantiles(candidates: Candidates) -> Floats:
    """Where each site's score stands among its TF's, between 0 and 1; 0.5 for a site with no score."""
    if not candidates.sites["site_score"].count():
        return np.full(len(candidates.sites), 0.5, np.float32)
    score = pl.col("site_score").fill_nan(None)
    quantile = ((score.rank() - 0.5) / score.count()).over("tf").fill_null(0.5)
    return candidates.sites.select(quantile.cast(pl.Float32)).to_series().to_numpy()


def _site_weights(study: Study, candidates: Candidates) -> Floats:
    regions = candidates.sites["region"].to_numpy()
    bound = regions if study.binding is None else study.binding["region"].to_numpy()
    crowds = np.maximum(np.bincount(bound, minlength=len(study.regions)), 1).astype(np.float32)
    return (0.5 + site_quantiles(candidates)) / np.sqrt(crowds)[regions]


@numba.njit(cache=True, nogil=True)
def _add(
    gene: Rows, first: Rows, last: Rows, slots: Rows, of_links: Floats, of_sites: Floats, sums: Floats
) -> None:
    for link in range(len(gene)):
        row, weight = sums[gene[link]], of_links[link]
        for site in range(first[link], last[link]):
            row[slots[site]] += weight * of_sites[site]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _dots(left: Floats, left_rows: Rows, right: Floats, right_rows: Rows) -> Floats:
    dots = np.empty(len(left_rows), np.float32)
    for pair in range(len(dots)):
        one, other, total = left[left_rows[pair]], right[right_rows[pair]], np.float32(0)
        for column in range(len(one)):
            total += one[column] * other[column]
        dots[pair] = total
    return dots


@numba.njit(cache=True, nogil=True)
def _tally(link: Rows, site: Rows, cost: Rows, gene: Rows, slots: Rows, regions: Rows, costs: Rows) -> None:
    for row in range(len(link)):
        pair = gene[link[row]], slots[site[row]]
        costs[pair] = min(costs[pair], cost[row]) if regions[pair] else cost[row]
        regions[pair] += row == 0 or link[row] != link[row - 1] or site[row] != site[row - 1]
