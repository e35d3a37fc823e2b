"""From one TF's statistics over all genes to posterior probabilities, P = 1 − π0 · null / observed.

The square root of a test's explained share is cut into equal steps, and the steps are grouped in
bins. The bins' observed-to-null ratios are made monotone by pooling adjacent violators, π0 is
Storey's estimate at p > 0.5, and P is interpolated between the pools' centres. No p-value is
computed: the null's mass in each bin is the same for every TF.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy.typing import NDArray
from scipy.special import betainc, betaincinv

from cisgraph.inference.findr.statistics import PAIR_TESTS, beta_shape

BINS = 256
STEPS_PER_BIN = 16
STEPS = BINS * STEPS_PER_BIN
UNTESTED = STEPS
"""The step of a gene that is constant or is the TF itself. It is not counted, and its P is 0."""
LAST_PVALUE = 1e-12
"""The last step holds everything beyond this."""
SAME_ROW = 1 - 1e-5
"""A target whose squared correlation with the TF is above this is the TF itself."""
ONE, TINY = np.float32(1), np.float32(1e-6)


@register_jitable
def explained_share(test: int, by_anchor: Any, beyond_anchor: Any, correlation: Any) -> Any:
    """1 − u of a test, for numbers or arrays.

    `by_anchor` is the share of B that E explains, `beyond_anchor` the correlation of B with what E
    leaves of A, and `correlation` that of A and B.
    """
    if test == 2:
        return by_anchor
    added = beyond_anchor * beyond_anchor
    if test == 4:
        return by_anchor + added
    if test == 5:
        return added / np.maximum(ONE - by_anchor, TINY)
    by_tf = correlation * correlation
    return np.abs(by_anchor + added - by_tf) / np.maximum(ONE - by_tf, TINY)


@lru_cache(maxsize=64)
def null_bins(k: int, free_samples: int) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """For tests 2 to 5: steps per unit of the share's root, and the null's mass in each bin."""
    scales, masses = [], []
    for test in PAIR_TESTS:
        explained, unexplained = beta_shape(test, k, free_samples)
        last_root = np.sqrt(1 - betaincinv(unexplained, explained, LAST_PVALUE))
        edges = np.arange(BINS) / BINS * last_root
        beyond = betainc(unexplained, explained, 1 - edges**2)
        scales.append(STEPS / last_root)
        masses.append(np.maximum(-np.diff(beyond, append=0), 1e-300))
    return np.array(scales, np.float32), np.array(masses)


@njit(cache=True, nogil=True, error_model="numpy")
def fill_posteriors(
    products: NDArray[np.float32],
    loadings: NDArray[np.float32],
    testable: NDArray[np.bool_],
    own_target: int,
    tests: NDArray[np.int64],
    scales: NDArray[np.float32],
    masses: NDArray[np.float64],
    out: NDArray[np.float32],
) -> None:
    """Write one TF's posteriors of each of `tests` to row `test - 2` of `out`.

    `products` and `loadings` are the targets' and the TF's coordinates on the anchor's k directions
    and, last, on what the anchor leaves of the TF.
    """
    by_anchor, correlation = _sum_directions(products, loadings)
    steps = np.empty(len(testable), np.uint16)
    table = np.zeros(STEPS + 1, np.float32)
    for test in tests:
        _fill_steps(test, by_anchor, products[-1], correlation, testable, scales[test - 2], steps)
        if own_target >= 0:
            steps[own_target] = UNTESTED
        _fill_table(_count_bins(steps), masses[test - 2], test == 3, table)
        posteriors = out[test - 2]
        for target in range(len(steps)):
            posteriors[target] = table[steps[target]]


@njit(cache=True, nogil=True)
def _sum_directions(products: Any, loadings: Any) -> tuple[Any, Any]:
    targets = products.shape[1]
    by_anchor, correlation = np.empty(targets, np.float32), np.empty(targets, np.float32)
    line, loading = products[-1], loadings[-1]
    for target in range(targets):
        by_anchor[target] = 0
        correlation[target] = loading * line[target]
    for direction in range(len(products) - 1):
        line, loading = products[direction], loadings[direction]
        for target in range(targets):
            by_anchor[target] += line[target] * line[target]
            correlation[target] += loading * line[target]
    return by_anchor, correlation


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"nnan", "ninf", "nsz"})
def _fill_steps(
    test: int, by_anchor: Any, beyond_anchor: Any, correlation: Any, testable: Any, scale: Any, steps: Any
) -> None:
    for target in range(len(steps)):
        rho = correlation[target]
        share = explained_share(test, by_anchor[target], beyond_anchor[target], rho)
        step = np.int32(min(np.sqrt(share) * scale, np.float32(STEPS - 1)))
        steps[target] = step if testable[target] & (rho * rho <= np.float32(SAME_ROW)) else UNTESTED


@njit(cache=True, nogil=True)
def _count_bins(steps: NDArray[np.uint16]) -> NDArray[np.int32]:
    counts = np.zeros(BINS + 1, np.int32)
    for target in range(len(steps)):
        counts[np.uint64(steps[target] // STEPS_PER_BIN)] += 1
    return counts[:BINS]


@njit(cache=True, nogil=True, error_model="numpy")
def _null_genes(counts: NDArray[np.int32], masses: NDArray[np.float64]) -> float:
    """π0 times the number of genes, from the bins where p is above a half."""
    genes = mass = total = 0.0
    for index in range(BINS):
        total += counts[index]
        if mass < 0.5:
            genes += counts[index]
            mass += masses[index]
    return min((genes + 1) / mass, total)


@njit(cache=True, nogil=True, error_model="numpy")
def _pool(counts: NDArray[np.int32], masses: NDArray[np.float64]) -> tuple[Any, Any, Any]:
    """Pools of bins with rising observed-to-null ratios: their genes, null masses and summed steps."""
    genes, null, moments = np.empty(BINS), np.empty(BINS), np.empty(BINS)
    pools = 0
    for index in range(BINS):
        count, mass = float(counts[index]), masses[index]
        moment = count * (index + 0.5) * STEPS_PER_BIN
        while pools and genes[pools - 1] * mass >= count * null[pools - 1]:
            pools -= 1
            count, mass, moment = count + genes[pools], mass + null[pools], moment + moments[pools]
        genes[pools], null[pools], moments[pools] = count, mass, moment
        pools += 1
    return genes[:pools], null[:pools], moments[:pools]


@njit(cache=True, nogil=True, error_model="numpy")
def _fill_table(counts: Any, masses: Any, null_is_wanted: bool, table: NDArray[np.float32]) -> None:
    """The posterior at each step."""
    null_genes = _null_genes(counts, masses)
    genes, null, moments = _pool(counts, masses)
    start, previous = 0, -1.0
    for pool in range(len(genes)):
        if genes[pool] == 0:
            continue
        chance_null = min(null_genes * null[pool] / genes[pool], 1.0)
        posterior = chance_null if null_is_wanted else 1 - chance_null
        centre = int(moments[pool] / genes[pool])
        _fill_line(table[start:centre], posterior if previous < 0 else previous, posterior)
        start, previous = centre, posterior
    _fill_line(table[start:STEPS], max(previous, 0.0), max(previous, 0.0))


@njit(cache=True, nogil=True, error_model="numpy")
def _fill_line(line: NDArray[np.float32], first: float, last: float) -> None:
    slope = (last - first) / max(len(line), 1)
    for index in range(len(line)):
        line[index] = first + slope * np.int32(index)
