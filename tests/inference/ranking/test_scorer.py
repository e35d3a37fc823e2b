"""The parts against the equations of docs/ranking.md, one candidate at a time."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm, rankdata

from benchmarks.accuracy_studies import with_only
from cisgraph.inference.ranking import rank
from cisgraph.inference.ranking.coherence import mates_binding
from cisgraph.inference.ranking.profiles import Expression


@pytest.fixture(scope="module")
def network(study, infer):
    scores = np.random.default_rng(0).random(len(study.binding), np.float32)
    study = replace(study, binding=study.binding.with_columns(score=scores))
    return infer(with_only(study, study.expression.samples[::4]))


def pair_values(network, value):
    return [value(tf, gene) for tf, gene in network.edges.select("tf", "gene").rows()]


def test_binding_and_region_covariation(network):
    study, candidates = network.study, network.candidates
    crowd = Counter(study.binding["region"])
    genes, regions = (norm.ppf(rankdata(of.values, axis=1) / 41) for of in (study.expression, study.activity))
    scores = {tf: np.array(of) for tf, of in candidates.sites.group_by("tf").agg("site_score").rows()}
    sums, covarying = defaultdict(float), defaultdict(float)
    for link in candidates.links.iter_rows(named=True):
        region, gene = link["region"], link["gene"]
        for site in candidates.sites[link["first"] : link["last"]].iter_rows(named=True):
            if (tf := site["tf"]) != gene:
                quantile = ((scores[tf] < site["site_score"]).sum() + 0.5) / len(scores[tf])
                weight = (0.5 + quantile) / (1 + link["tss_distance"] / 1000) / crowd[region] ** 0.5
                with_tf, with_gene = np.corrcoef([regions[region], genes[tf], genes[gene]])[0, 1:]
                sums[tf, gene] += weight
                covarying[tf, gene] += weight * np.exp((with_tf + abs(with_gene)) / 4)
    targets = set(candidates.links["gene"])
    usual = sum(sums.values()) / len(targets) / len(scores)
    of_tf = {
        tf: (sum(sums[tf, gene] for gene in targets) + 20 * usual) / (len(targets) + 20) for tf in scores
    }
    of_gene = {
        gene: (sum(sums[tf, gene] / of_tf[tf] for tf in scores) + 2) / (len(scores) + 2) for gene in targets
    }

    columns = rank(network).columns
    binding = pair_values(network, lambda tf, gene: 1 + sums[tf, gene] / of_tf[tf] / of_gene[gene])
    np.testing.assert_allclose(columns["binding"], binding, rtol=1e-3)
    shares = pair_values(network, lambda *pair: covarying[pair] / sums[pair])
    np.testing.assert_allclose(columns["region_covariation"], shares, rtol=1e-3)


def test_covariation_fit_and_findr_weight(network):
    logs, live = np.log2(network.study.expression.values + 1.0), network.regulus.genes.live
    variances = logs.var(axis=1) + np.median(logs.var(axis=1)[live]) / 4
    shrunk = np.cov(logs, bias=True) / np.sqrt(np.outer(variances, variances))
    tfs = np.flatnonzero(network.study.genes["is_tf"].to_numpy() & live)
    excess = np.array(
        pair_values(network, lambda tf, gene: shrunk[tf, gene] - shrunk[tfs, gene].sum() / (len(tfs) + 2))
    )
    columns = rank(network).columns
    expected = np.exp(40 / 16 * np.where(excess > 0, excess, -excess / 2))
    np.testing.assert_allclose(columns["covariation"], expected, rtol=1e-3)

    costs = network.evidence.group_by("tf", "gene", maintain_order=True).agg(pl.min("cost"))["cost"]
    fit = (network.edges["regions"] ** 0.25 * (2 - costs / 2)).fill_null(1)
    np.testing.assert_allclose(columns["fit"], fit, rtol=1e-3)
    findr = 1 / (1 - 0.8 * network.edges["findr_score"].fill_null(0))
    assert findr.max() > 2
    np.testing.assert_allclose(columns["findr_weight"], findr, rtol=1e-3)


def test_coherence_comes_from_other_genes_of_the_programme():
    rng = np.random.default_rng(0)
    programme = np.arange(1200) // 300
    shapes = (np.eye(4)[programme] + 0.1 * rng.standard_normal((1200, 4))).astype(np.float32)
    expression = Expression(shapes, np.zeros(1200, np.float32), np.ones(1200, bool))
    relative = np.zeros((1200, 2), np.float32)
    relative[1:300, 0] = relative[700, 1] = 5
    means = mates_binding(relative, expression, np.arange(1200))
    assert means[0, 0] > 0.9
    assert (means[300:, 0] < 0).all()
    assert means[700, 1] < 0 < means[600:900, 1].max()
