"""The network around a gene."""

import numpy as np
import polars as pl

from cisgraph.service.lookup.catalogue import all_genes
from cisgraph.service.lookup.indexes import indexed_edges
from cisgraph.service.lookup.names import gene_row
from cisgraph.workspace.edge_filter import EdgeFilter
from cisgraph.workspace.view import View


def neighbourhood(
    view: View,
    gene: str,
    limit: int = 25,
    depth: int = 1,
    run: str | None = None,
    wanted: EdgeFilter | None = None,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The nodes within `depth` steps of a gene, and all the edges among them, best first.

    Each step adds the `limit` best new regulators and the `limit` best new targets of the last step's nodes.
    """
    stored = view.run(run)
    edges, conditions = indexed_edges(stored), (wanted.conditions() if wanted else []) or [pl.lit(True)]
    steps = {gene_row(view, gene): 0}
    for step in range(1, depth + 1):
        if not (frontier := [row for row, taken in steps.items() if taken == step - 1]):
            break
        known = list(steps)
        for near, far in (("gene_row", "tf_row"), ("tf_row", "gene_row")):
            ends = edges.where(**{near: frontier}).filter(*conditions, ~pl.col(far).is_in(known))[far]
            steps |= dict.fromkeys(ends.unique(maintain_order=True).head(limit), step)
    nodes = all_genes(stored, view.study)[np.array(list(steps))]
    nodes = nodes.select("name", "is_tf", "pattern", "targets", "regulators", "gene_row")
    among = edges.where(tf_row=list(steps), gene_row=list(steps)).filter(*conditions)
    return nodes.with_columns(depth=pl.Series(list(steps.values()))), among
