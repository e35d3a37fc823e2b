"""The swapped-anchor control: an anchor as correlated with the TF as its own, from another chromosome.

Such an anchor cannot be an enhancer of the TF, so the targets that it finds owe nothing to that role.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cisgraph.inference.findr.blocks import map_blocks, slices
from cisgraph.inference.findr.cohort import Cohort
from cisgraph.inference.findr.rows import Form

MOST_SEARCHED = 150_000
"""A study with more anchors is searched in a seeded sample of this size."""
MOST_MISMATCH = 0.05
"""How far the two absolute correlations may differ. A weaker control would flatter the real anchor."""
ANCHORS_PER_BLOCK = 1024


def swapped_anchors(cohort: Cohort, chosen: pl.DataFrame, pairs: pl.DataFrame) -> pl.Series:
    """For each row of `chosen`, the best-matched anchor in the same form, or null if none is near."""
    pool = np.flatnonzero(cohort.kept_anchors)
    if len(pool) > MOST_SEARCHED:
        pool = np.sort(np.random.default_rng(cohort.settings.seed).choice(pool, MOST_SEARCHED, replace=False))
    swapped = pl.repeat(None, len(chosen), dtype=pl.UInt32, eager=True)
    for form in cohort.forms:
        rows = (chosen["form"] == form).arg_true()
        if len(rows):
            mismatch, anchors = _nearest(cohort, chosen[rows], form, pool, pairs)
            near = mismatch <= MOST_MISMATCH
            swapped = swapped.scatter(rows.filter(near), pl.Series(anchors[near], dtype=pl.UInt32))
    return swapped


def _nearest(
    cohort: Cohort, chosen: pl.DataFrame, form: Form, pool: NDArray[np.intp], pairs: pl.DataFrame
) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    chromosome = cohort.anchor_table["chrom"].cast(pl.String).rank("dense").fill_null(0).to_numpy()
    is_home = np.zeros((len(cohort.study.genes), int(chromosome.max()) + 1), np.bool_)
    is_home[pairs["tf"].to_numpy(), chromosome[pairs["anchor"].to_numpy()]] = True
    is_home[:, 0] = True  # An anchor without coordinates may lie anywhere.
    tfs = chosen["tf"].to_numpy()
    regulators, is_home = cohort.regulators.values[tfs], is_home[tfs]
    wanted = chosen["anchor_correlation"].abs().to_numpy().astype(np.float32)[:, None]
    design = cohort.design

    def search(anchors: NDArray[np.intp]) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
        unit = design.unit_block(cohort.anchor_values(anchors), form)
        mismatch = np.abs(np.abs(regulators @ unit.values.T) - wanted)
        mismatch[is_home[:, chromosome[anchors]] | ~unit.varies] = np.inf
        return mismatch.min(axis=1), anchors[mismatch.argmin(axis=1)]

    found = map_blocks(search, [pool[block] for block in slices(len(pool), ANCHORS_PER_BLOCK)])
    mismatches, anchors = (np.stack(part) for part in zip(*found, strict=True))
    return mismatches.min(axis=0), anchors[mismatches.argmin(axis=0), np.arange(len(tfs))]
