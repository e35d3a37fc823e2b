import numpy as np
import polars as pl
import pytest
from scipy.stats import fisher_exact

from cisgraph.evaluation import tables
from cisgraph.evaluation.subject import Subject
from cisgraph.evaluation.truth import Truth


@pytest.fixture(scope="module", params=range(3))
def world(request):
    """A reference that follows popularity alone, and a network of random edges and signs."""
    rng = np.random.default_rng(request.param)
    tf, gene = np.nonzero(rng.random((40, 1500)) < 0.8)
    fame = rng.beta(1, 3, 40)[tf] * rng.beta(1, 3, 1500)[gene]
    signs = rng.choice([1, -1], len(tf), p=[0.8, 0.2])
    reference = pl.DataFrame({"tf": tf, "gene": gene, "sign": signs}).filter(rng.random(len(tf)) < fame)
    edges = pl.DataFrame({"pair": rng.permutation(len(tf))[:9000], "score": -np.arange(9000.0)})
    edges = edges.with_columns(sign=rng.choice([1, -1, 0], 9000))
    genes = pl.DataFrame({"name": [f"G{row}" for row in range(1500)]})
    subject = Subject(genes, tf, gene, edges, {"fame": fame})
    return subject, Truth(subject, reference, 0), tables.orders_of(subject, 4000, 0)


def test_expectations_keep_both_margins(world):
    subject, truth, _ = world
    for side in (subject.tf, subject.gene):
        np.testing.assert_allclose(
            np.bincount(side, truth.expected), np.bincount(side, truth.known), rtol=1e-3
        )


def test_popularity_gives_enrichment_but_no_lift(world):
    _, truth, orders = world
    measures = truth.measures(orders["fame"].top)
    assert measures["fold_enrichment"] > 3
    assert measures["lift"] == pytest.approx(1, abs=0.05)
    assert measures["lift_low"] < measures["lift"] < measures["lift_high"]
    assert truth.measures(np.flatnonzero(truth.known))["lift_low"] > 3


def test_enrichment_is_fishers_test(world):
    subject, truth, orders = world
    chosen = np.isin(np.arange(len(subject.tf)), orders["score"].top)

    def fisher(among):
        counts = [[(among & a & b).sum() for b in (truth.known, ~truth.known)] for a in (chosen, ~chosen)]
        return fisher_exact(counts, alternative="greater").pvalue

    assert truth.measures(orders["score"].top)["pvalue"] == pytest.approx(fisher(True))
    rows = tables.tfs(truth, orders, subject.genes["name"]).filter(ranking="score")
    assert rows["pvalue"].to_list() == pytest.approx([fisher(subject.tf == int(tf[1:])) for tf in rows["tf"]])
    assert rows["fdr"][0] == pytest.approx((rows["pvalue"] * len(rows) / np.arange(1, len(rows) + 1)).min())


def test_curves_and_average_precision(world):
    _, truth, orders = world
    hits = truth.known[orders["fame"].pairs]
    precisions = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    summary = tables.summary(truth, orders).filter(ranking="fame")
    assert summary["average_precision"].item() == pytest.approx(precisions[hits].mean())
    curve = tables.curves(truth, orders).filter(ranking="fame")
    np.testing.assert_allclose(curve["precision"], precisions[curve["edges"] - 1])
    assert curve["recall"][-1] == 1


def test_thresholds_keep_the_edges_at_or_above_them(world):
    subject, truth, _ = world
    row = tables.thresholds(truth, subject.edges).row(by_predicate=pl.col("edges") == 300, named=True)
    assert (row["threshold"], row["known"]) == (-299, truth.known[subject.edges["pair"][:300]].sum())


def test_always_answering_activation_is_balanced_to_a_half(world):
    subject, truth, _ = world
    rows = {
        row["ranking"]: row for row in tables.signs(truth, subject, 4000, 0).filter(subset="all").to_dicts()
    }
    assert rows["activation"]["agreement"] == rows["activation"]["activation_share"] > 0.7
    assert rows["activation"]["balanced_accuracy"] == 0.5
    own, real = subject.edges["sign"].to_numpy(), truth.sign[subject.edges["pair"]]
    recalls = [(own[(real == sign) & (own != 0)] == sign).mean() for sign in (1, -1)]
    assert rows["network"]["balanced_accuracy"] == pytest.approx(np.mean(recalls))
