"""The five tests' statistics and their null distributions.

Each test is a regression that explains a share 1 − u of a variance. Its LLR is −(n/2) ln u, and
under its null the share follows Beta(k1/2, k2/2). With E the anchor, A the TF and B the target:

    1 primary linkage            A on E
    2 secondary linkage          B on E
    3 conditional independence   B on E, after A
    4 relevance                  B on E and A
    5 controlled                 B on A, after E
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

TESTS = (1, 2, 3, 4, 5)
PAIR_TESTS = (2, 3, 4, 5)
LEAST_UNEXPLAINED = 1e-7
"""Rows are stored in 32 bits, so a smaller u is rounding error."""


def beta_shape(test: int, k: int, free_samples: int) -> tuple[float, float]:
    """(k1/2, k2/2) for an anchor with k degrees of freedom."""
    k1 = {4: k + 1, 5: 1}.get(test, k)
    k2 = free_samples - k - (1 if test <= 2 else 2)
    return k1 / 2, k2 / 2


def llr(share: NDArray[Any], samples: int) -> NDArray[np.float64]:
    return -samples / 2 * np.log1p(-np.clip(share, 0, 1 - LEAST_UNEXPLAINED))


def pvalue(share: NDArray[Any], test: int, k: int, free_samples: int) -> NDArray[np.float64]:
    explained, unexplained = beta_shape(test, k, free_samples)
    return betainc(unexplained, explained, np.clip(1 - share, LEAST_UNEXPLAINED, 1))
