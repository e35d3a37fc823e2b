"""A reference over a subject's reachable pairs, and the measures of any set of those pairs."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.stats import hypergeom

from cisgraph.evaluation.edge_tables import merged
from cisgraph.evaluation.subject import Rows, Subject, Values

RESAMPLES = 1_000
FEWEST_TFS = 5
"""With fewer TFs, popularity explains the reference by construction and resampling them says nothing."""
_MOST_STEPS, _TOLERANCE = 1_000, 1e-4


class Truth:
    def __init__(self, subject: Subject, reference_edges: pl.DataFrame, seed: int) -> None:
        found = merged(subject.located(reference_edges).select("pair", "sign"))
        self.known, self.sign = np.zeros(len(subject.tf), np.bool_), np.zeros(len(subject.tf), np.int8)
        self.known[found["pair"].to_numpy()] = True
        self.sign[found["pair"].to_numpy()] = found["sign"].to_numpy()
        self.total = len(found)
        self.tfs = np.flatnonzero(np.bincount(subject.tf))
        self.slot = np.searchsorted(self.tfs, subject.tf)
        self.expected = popularity(self.slot, subject.gene, self.known)
        self.covered = np.unique(self.slot[self.known])
        """The TFs that have a known edge, as slots."""
        count = len(self.covered)
        self._draws = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), RESAMPLES)

    def by_tf(self, pairs: Rows, values: np.ndarray | None = None) -> Values:
        """Each TF's number of these pairs, or its sum of `values`, which has one for each."""
        return np.bincount(self.slot[pairs], values, len(self.tfs)).astype(np.float64)

    def resampled(self, by_tf: Values) -> Values:
        """The sum over the TFs, then the same for each bootstrap sample of them."""
        return np.append(by_tf.sum(), self._draws @ by_tf[self.covered])

    def interval(self, values: Values) -> tuple[float | None, float | None, float | None]:
        """A figure with its 95% interval, from values that are laid out as `resampled` lays them out."""
        drawn = values[1:][np.isfinite(values[1:])]
        if not np.isfinite(values[0]):
            return None, None, None
        if len(self.covered) < FEWEST_TFS or len(drawn) < RESAMPLES / 2:
            return float(values[0]), None, None
        low, high = np.quantile(drawn, [0.025, 0.975])
        return float(values[0]), float(low), float(high)

    def measures(self, pairs: Rows) -> dict[str, float | None]:
        known, expected = (self.by_tf(pairs, values[pairs]) for values in (self.known, self.expected))
        hits, size = int(known.sum()), len(pairs)
        with np.errstate(invalid="ignore", divide="ignore"):
            lift = self.interval(self.resampled(known) / self.resampled(expected))
        return {
            "edges": size,
            "known": hits,
            "expected": float(expected.sum()),
            **dict(zip(("lift", "lift_low", "lift_high"), lift, strict=True)),
            "precision": hits / size if size else None,
            "recall": hits / self.total,
            "fold_enrichment": hits / size / (self.total / len(self.known)) if size else None,
            "pvalue": float(hypergeom.sf(hits - 1, len(self.known), self.total, size)),
        }


def popularity(tf: Rows, gene: Rows, known: NDArray[np.bool_]) -> Values:
    """Each pair's chance of being known, given only how many known pairs its TF and its gene have.

    It is a TF's factor times a gene's, fitted by iterative proportional fitting.
    """
    of_tfs, of_genes = np.bincount(tf, known), np.bincount(gene, known)
    possible = (of_tfs > 0)[tf] & (of_genes > 0)[gene]
    rows, columns = (
        np.cumsum(totals > 0)[side[possible]] - 1 for totals, side in ((of_tfs, tf), (of_genes, gene))
    )
    of_tfs, of_genes = of_tfs[of_tfs > 0], of_genes[of_genes > 0]
    reachable = np.zeros((len(of_tfs), len(of_genes)))
    reachable[rows, columns] = 1
    tf_factors = np.ones(len(of_tfs))
    for _ in range(_MOST_STEPS):
        gene_factors = of_genes / (tf_factors @ reachable)
        before, tf_factors = tf_factors, of_tfs / (reachable @ gene_factors)
        if np.abs(tf_factors / before - 1).max() < _TOLERANCE:
            break
    expected = np.zeros(len(known))
    expected[possible] = tf_factors[rows] * gene_factors[columns]
    return expected
