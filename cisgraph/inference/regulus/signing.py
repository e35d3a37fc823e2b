"""Sign candidates by the constraint table, without ever holding all of them in memory."""

import numba
import numpy as np
import polars as pl
from numpy.typing import NDArray

from cisgraph.inference.candidates import Candidates

_BLOCK = 1 << 20


def sign_candidates(
    candidates: Candidates,
    gene_levels: NDArray[np.uint8],
    region_levels: NDArray[np.uint8],
    costs: NDArray[np.int32],
    deviation: int,
    tf_levels: NDArray[np.uint8] | None = None,
) -> pl.DataFrame:
    """One row per candidate and sign whose summed cost is at most `deviation`.

    The columns are link and site (rows of `candidates.links` and `.sites`), inhibits and cost.
    `tf_levels`, indexed by gene row, stands in for the TFs' own levels in shuffled controls.
    """
    arrays = candidates.arrays()
    of_tfs, of_regions, of_genes = (
        np.array(given, np.uint8, order="C")
        for given in (gene_levels if tf_levels is None else tf_levels, region_levels, gene_levels)
    )
    room = 2 * int((arrays.last - arrays.first).max(initial=0))
    found = np.empty((_BLOCK + room, 4), np.uint32)
    blocks, link = [found[:0]], 0
    while link < len(arrays.gene):
        link, count = _sign_block(link, *arrays, of_tfs, of_regions, of_genes, costs, deviation, found)
        blocks.append(found[:count].copy())
    signed = pl.DataFrame(np.concatenate(blocks), schema=["link", "site", "inhibits", "cost"], orient="row")
    return signed.cast({"inhibits": pl.Boolean, "cost": pl.UInt16})


@numba.njit(cache=True, nogil=True)
def _sign_block(
    start: int,
    region: NDArray[np.uint32],
    gene: NDArray[np.uint32],
    first: NDArray[np.uint32],
    last: NDArray[np.uint32],
    tf: NDArray[np.uint32],
    tf_levels: NDArray[np.uint8],
    region_levels: NDArray[np.uint8],
    gene_levels: NDArray[np.uint8],
    costs: NDArray[np.int32],
    deviation: int,
    found: NDArray[np.uint32],
) -> tuple[int, int]:
    """Fill `found` from link `start` on. Returns the next link and the number of rows filled."""
    count = 0
    for link in range(start, len(gene)):
        if count >= _BLOCK:
            return link, count
        r, g = region[link], gene[link]
        for site in range(first[link], last[link]):
            f = tf[site]
            if f == g:
                continue
            up = down = 0
            for population in range(gene_levels.shape[1]):
                a, b, c = tf_levels[f, population], region_levels[r, population], gene_levels[g, population]
                up += costs[a, b, c, 0]
                down += costs[a, b, c, 1]
                if min(up, down) > deviation:
                    break
            for sign in range(2):
                cost = down if sign else up
                if cost <= deviation:
                    found[count, 0], found[count, 1], found[count, 2], found[count, 3] = (
                        link,
                        site,
                        sign,
                        cost,
                    )
                    count += 1
    return len(gene), count
