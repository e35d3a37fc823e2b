"""PyDESeq2's fits for all rows at once, where the design is one mean for each group.

PyDESeq2 calls an optimiser for each row, and lets that be replaced. With this design each coefficient
has its own samples, so the information matrix is diagonal: I = Σ μ / (1 + αμ) over the group. Dispersions
are searched over their whole range, so they do not stall at the lower bound as PyDESeq2's can. Arrays
are samples × rows, and the names of methods and arguments are PyDESeq2's.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydeseq2.default_inference import DefaultInference
from scipy.special import gammaln, ndtr

Array = NDArray[np.float64]

_GRID_POINTS, _GOLDEN_STEPS, _NEWTON_STEPS = 12, 20, 50
_CELLS_AT_ONCE = 100_000


class GroupFits(DefaultInference):
    def lin_reg_mu(self, counts: Array, size_factors: Array, design_matrix: Array, min_mu: float) -> Array:
        means = _group_means(counts / size_factors[:, None], design_matrix)
        return np.maximum(size_factors[:, None] * (design_matrix @ means), min_mu)

    def alpha_mle(
        self, counts: Array, design_matrix: Array, mu: Array, alpha_hat: Array, min_disp: float,
        max_disp: float, prior_disp_var: float | None = None, **_: Any,
    ) -> tuple[Array, NDArray[np.bool_]]:  # fmt: skip
        """The dispersions with the best Cox-Reid likelihood, times the log-normal prior if there is one."""

        def fit(rows: NDArray[np.int64]) -> Array:
            seen, expected, centre = counts[:, rows], mu[:, rows], np.log(alpha_hat[rows])

            def loss(log_alpha: Array) -> Array:
                size, excess = np.exp(-log_alpha), expected * np.exp(log_alpha)
                terms = (seen + size) * np.log1p(excess) - seen * log_alpha - gammaln(seen + size)
                total = (terms + gammaln(size)).sum(axis=0)
                total += np.log(design_matrix.T @ (expected / (1 + excess))).sum(axis=0) / 2
                return total + ((log_alpha - centre) ** 2 / (2 * prior_disp_var) if prior_disp_var else 0)

            return _minimise(loss, np.log(min_disp), np.log(max_disp), len(rows))

        blocks = np.array_split(np.arange(len(alpha_hat)), 1 + counts.size // _CELLS_AT_ONCE)
        return np.exp(np.concatenate([fit(rows) for rows in blocks])), np.ones(len(alpha_hat), bool)

    def irls(
        self, counts: Array, size_factors: Array, design_matrix: Array, disp: Array, min_mu: float, **_: Any
    ) -> tuple[Array, Array, Array, NDArray[np.bool_]]:
        """Log means (rows × groups), fitted counts, leverages, and whether each row converged."""
        factors = size_factors[:, None]
        log_means = np.log(_group_means(counts / factors, design_matrix) + 0.1)
        weights, moving = np.empty(counts.shape), np.arange(len(disp))
        for _step in range(_NEWTON_STEPS):
            mu = np.maximum(factors * np.exp(design_matrix @ log_means[:, moving]), min_mu)
            weight = weights[:, moving] = mu / (1 + mu * disp[moving])
            working = np.log(mu / factors) + counts[:, moving] / mu - 1
            updated = design_matrix.T @ (weight * working) / (design_matrix.T @ weight)
            change = np.abs(updated - log_means[:, moving]).max(axis=0, initial=0)
            log_means[:, moving] = updated
            moving = moving[change > 1e-6]
        leverages = weights / (design_matrix @ (design_matrix.T @ weights))
        converged = ~np.isin(np.arange(len(disp)), moving)
        return log_means.T, factors * np.exp(design_matrix @ log_means), leverages, converged

    def wald_test(
        self, design_matrix: Array, disp: Array, lfc: Array, mu: Array, contrast: Array, **_: Any
    ) -> tuple[Array, Array, Array]:
        """Two-sided p-values against no change, with their statistics and standard errors."""
        errors = np.sqrt(contrast**2 @ (1 / (design_matrix.T @ (mu / (1 + mu * disp)))))
        statistics = lfc @ contrast / errors
        return 2 * ndtr(-np.abs(statistics)), statistics, errors


def _group_means(values: Array, design: Array) -> Array:
    return design.T @ values / design.sum(axis=0)[:, None]


def _minimise(loss: Callable[[Array], Array], low: float, high: float, count: int) -> Array:
    """Where each of `count` losses is least: a coarse grid, then a golden-section search."""
    grid = np.linspace(low, high, _GRID_POINTS)
    best = np.argmin([loss(np.full(count, point)) for point in grid], axis=0)
    near, far = grid[np.maximum(best - 1, 0)], grid[np.minimum(best + 1, _GRID_POINTS - 1)]
    share = (3 - np.sqrt(5)) / 2
    point = near + share * (far - near)
    least = loss(point)
    for _ in range(_GOLDEN_STEPS):
        trial = point + share * (far - point)
        value = loss(trial)
        better = value < least
        near, far = np.where(better, point, trial), np.where(better, far, near)
        point, least = np.where(better, trial, point), np.minimum(value, least)
    return point
