"""Whether a TF binds near the other genes that are expressed like a given one.

One site near one gene is weak evidence. The same TF near many genes of one expression programme is
stronger, and needs no change in the TF's own expression.
"""

import numpy as np
from numpy.typing import NDArray

from cisgraph.inference.findr.blocks import map_blocks, slices
from cisgraph.inference.ranking.profiles import Expression, Floats

GENES_PER_MODULE = 30
MOST_MODULES = 512
MODULES_PER_GENE = 4
LEVEL_WEIGHT = 0.25
"""How much one standard deviation of mean expression counts beside a shape of length 1."""
PRIOR_MATES = 20
"""Average genes added to each gene's module mates, so that a few cannot carry it."""
_GENES_PER_BLOCK = 2048


def mates_binding(relative: Floats, expression: Expression, genes: NDArray[np.intp]) -> Floats:
    """For each gene and TF, the mean over the gene's module mates of log(1 + `relative`), in standard
    deviations from the TF's mean over all `genes`, and within ±1. The gene itself is left out."""
    means = np.zeros_like(relative)
    if len(genes) <= GENES_PER_MODULE * (MODULES_PER_GENE + 1):
        return means
    binding = np.log1p(relative[genes])
    binding -= binding.mean(axis=0, dtype=np.float64).astype(np.float32)
    binding /= np.maximum(binding.std(axis=0, dtype=np.float64), 1e-6).astype(np.float32)
    modules = _modules(expression, genes)
    sizes = np.bincount(modules.ravel())
    members = np.argsort(modules.ravel(), kind="stable") // MODULES_PER_GENE
    totals = np.stack([binding[rows].sum(axis=0) for rows in np.split(members, np.cumsum(sizes)[:-1])])
    of_mates = sum(totals[column] - binding for column in modules.T)
    mates = (sizes[modules] - 1).sum(axis=1, keepdims=True)
    means[genes] = np.clip(of_mates / (mates + PRIOR_MATES).astype(np.float32), -1, 1)
    return means


def _modules(expression: Expression, genes: NDArray[np.intp]) -> NDArray[np.intp]:
    """Each gene's nearest modules. A module's centre is a gene, taken at even steps through `genes`."""
    levels = expression.levels[genes]
    levels = LEVEL_WEIGHT * (levels - levels.mean()) / max(levels.std(), 1e-6)
    points = np.column_stack([expression.shapes[genes], levels])
    count = min(MOST_MODULES, len(genes) // GENES_PER_MODULE)
    centres = points[np.linspace(0, len(genes) - 1, count).astype(np.intp)]
    halves = np.einsum("ij,ij->i", centres, centres) / 2

    def nearest(block: slice) -> NDArray[np.intp]:
        distances, found = halves - points[block] @ centres.T, []
        for _ in range(MODULES_PER_GENE):
            found.append(distances.argmin(axis=1))
            distances[np.arange(len(distances)), found[-1]] = np.inf
        return np.column_stack(found)

    return np.concatenate(map_blocks(nearest, slices(len(genes), _GENES_PER_BLOCK)))
