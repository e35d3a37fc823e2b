"""The constraint table: what one population's three levels cost under each sign."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cisgraph.inference.regulus.patterns import CONSTANT

SIGNS = ("activation", "inhibition")
CELLS = ("perfect", "concordant", "relaxed", "closed", "forbidden")
FORBIDDEN = 1 << 20
"""A cost above any deviation."""


@dataclass(frozen=True)
class ConstraintTable:
    """The cell for each (sign, TF level, region level, gene level); what is not listed is forbidden."""

    cells: Mapping[tuple[str, int, int, int], str]

    def cell(self, sign: str, tf: int, region: int, gene: int) -> str:
        """A constant TF or region is read as level 4. A constant gene, or anything silent, fits nothing."""
        tf, region = (4 if level == CONSTANT else level for level in (tf, region))
        return self.cells.get((sign, tf, region, gene), "forbidden")

    def costs(self, region_constraint: bool) -> NDArray[np.int32]:
        """Costs indexed by [TF level, region level, gene level, sign], for levels 0 to 5."""
        cost = {"perfect": 0, "concordant": 0, "relaxed": 1, "closed": FORBIDDEN if region_constraint else 1}
        costs = np.empty((6, 6, 6, len(SIGNS)), np.int32)
        for tf, region, gene, sign in np.ndindex(costs.shape):
            costs[tf, region, gene, sign] = cost.get(self.cell(SIGNS[sign], tf, region, gene), FORBIDDEN)
        return costs
