"""Expression and activity as vectors whose dot products measure covariation."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cisgraph.inference.findr.blocks import map_blocks, slices
from cisgraph.inference.findr.cohort import shared_samples
from cisgraph.inference.findr.rows import VALUES_PER_BLOCK, Design
from cisgraph.inference.network import Network
from cisgraph.study import Matrix

Floats = NDArray[np.float32]
Rows = NDArray[np.integer]

MOST_DIMENSIONS = 64
"""With more samples than this, regions are compared in the leading principal components of expression."""
_ROWS_PER_BLOCK = 256


@dataclass(frozen=True)
class Expression:
    """One row per gene, over all the study's samples."""

    shapes: Floats
    """Centred log expression, of length s / √(s² + m²): s is the gene's standard deviation and m half
    the median gene's. So a dot product is a correlation, shrunk where either varies little."""
    levels: Floats
    """Mean log expression."""
    live: NDArray[np.bool_]


@dataclass(frozen=True)
class Matched:
    """Normal scores of length 1 over the samples that have both assays: dot products are correlations.

    They depend on ranks alone, and so on no unit.
    """

    genes: Floats
    regions: Floats
    """A row for each of the regions asked for."""


def expression_profiles(network: Network) -> Expression:
    matrix = network.study.expression
    values = matrix.values.take(matrix.columns(sorted(matrix.samples)), axis=1)
    live = np.asarray((values > (-np.inf if matrix.is_log else 0)).any(axis=1))
    if network.regulus is not None:
        live = network.regulus.genes.live
    if not matrix.is_log:
        np.log2(values + 1, out=values)
    missing = np.isnan(values)
    values[missing] = 0
    levels = values.sum(axis=1, dtype=np.float64) / np.maximum((~missing).sum(axis=1), 1)
    values -= levels.astype(np.float32)[:, None]
    values[missing] = 0
    squares = np.einsum("ij,ij->i", values, values)
    varying = squares[live & (squares > 0)]
    values /= np.sqrt(squares + (np.median(varying) / 4 if len(varying) else 1))[:, None]
    return Expression(values, levels.astype(np.float32), live)


def matched_profiles(network: Network, regions: Rows) -> Matched:
    study = network.study
    expression, activity = study.expression, study.region_activity
    samples = [] if activity is None else shared_samples(expression, activity)
    if (regulus := network.regulus) and any(set(samples).isdisjoint(own) for own in regulus.groups.values()):
        samples = list(regulus.groups)
        expression, activity = (Matrix(of.values, samples, "log") for of in (regulus.genes, regulus.regions))
    if activity is None or len(samples) < 2 or not len(regions):
        return Matched(np.zeros((len(study.genes), 1), np.float32), np.zeros((len(regions), 1), np.float32))
    design, columns = Design(len(samples)), activity.columns(samples)
    genes = design.unit_rows(expression.values.take(expression.columns(samples), axis=1)).values
    axes = _leading_axes(genes) if len(samples) > MOST_DIMENSIONS else None

    def of_regions(block: slice) -> Floats:
        rows = design.unit_block(activity.values[regions[block]].take(columns, axis=1)).values
        return rows if axes is None else rows @ axes

    blocks = map_blocks(of_regions, slices(len(regions), VALUES_PER_BLOCK // len(samples)))
    return Matched(genes if axes is None else multiplied(genes, axes), np.concatenate(blocks))


def tf_pool(network: Network, live: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The gene rows of every expressed TF, chosen for this run or not, in name order."""
    is_tf = network.study.genes["is_tf"].to_numpy() & live
    is_tf[network.candidates.tfs] = True
    is_tf[network.edges["tf"].to_numpy()] = True
    return by_name(network.study.genes, np.flatnonzero(is_tf))


def by_name(table: pl.DataFrame, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """The rows in name order, so that the order of a file's lines changes nothing."""
    return rows[table["name"].gather(rows).arg_sort().to_numpy()]


def multiplied(left: Floats, right: Floats) -> Floats:
    """The matrix product, in fixed blocks: BLAS's own split, and so its rounding, follows the cores."""
    return np.concatenate(map_blocks(lambda block: left[block] @ right, slices(len(left), _ROWS_PER_BLOCK)))


def _leading_axes(rows: Floats) -> Floats:
    [(_, axes)] = map_blocks(lambda whole: np.linalg.eigh((whole.T @ whole).astype(np.float64)), [rows])
    return np.ascontiguousarray(axes[:, -MOST_DIMENSIONS:], np.float32)
