from math import isnan

import polars as pl

from cisgraph.simulate import Recovery, recovery

PLANTED = pl.DataFrame({"tf": "A", "gene": list("wxyz"), "sign": "activation"})
EDGES = pl.DataFrame(
    {
        "tf": list("AAABB"),
        "gene": list("wxywx"),
        "sign": ["activation", "ambiguous", "inhibition", "activation", "activation"],
        "score": [5, 4, 1, 3, 2],
    }
)


def test_each_ratio_counts_pairs():
    assert recovery(EDGES, PLANTED) == Recovery(4, 5, 3, 3 / 4, 3 / 5, 1 / 3, 2 / 4)


def test_no_edges_recover_nothing():
    found = recovery(EDGES.clear().drop("score"), PLANTED)
    assert found.recall == 0
    assert all(map(isnan, [found.precision, found.sign_agreement, found.top_precision]))
