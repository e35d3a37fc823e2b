from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks.accuracy_studies import network_of, shuffled, with_only
from cisgraph.inference.candidates import Candidates
from cisgraph.inference.ranking import MEANINGS, PARTS, rank
from cisgraph.study import Matrix


def judged(network, demo):
    names = {role: network.study.genes["name"].gather(network.edges[role]) for role in ("tf", "gene")}
    edges = network.edges.hstack(rank(network).columns).with_columns(**names)
    truth = demo.planted.select("tf", "gene", planted="sign")
    edges = edges.join(truth, on=["tf", "gene"], how="left").with_columns(
        true=pl.col("planted").is_not_null()
    )
    return edges.sort("score", descending=True)


def assert_sound(network):
    columns = rank(network).columns
    assert columns.columns == [*MEANINGS, *PARTS]
    assert len(columns) == len(network.edges) > 0
    assert np.isfinite(columns.to_numpy()).all()
    assert columns.select(pl.col("fdr", "sign_confidence").is_between(0, 1).all()).row(0) == (True, True)
    np.testing.assert_allclose(
        columns.select(list(PARTS)).to_numpy().prod(axis=1), columns["score"], rtol=4e-3
    )
    assert columns.sort("score", descending=True)["fdr"].is_sorted()
    assert columns["score"].n_unique() > min(len(columns) / 4, 100)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"methods": ["findr"]},
        {"methods": ["findr"], "all_targets": True, "anchors": "median"},
        {"methods": ["regulus"], "populations": ["P1", "P2"]},
        {"tfs": ["TF1"]},
        {"genes": ["GENE1", "GENE2", "GENE3", "GENE4", "GENE5"]},
    ],
)
def test_every_kind_of_run_is_ranked(infer, settings):
    assert_sound(infer(**settings))


def test_two_samples_are_ranked_by_their_effect_sizes(study, infer):
    firsts = study.samples.unique("population", keep="first", maintain_order=True).head(2)
    network = infer(with_only(study, firsts["sample"].to_list()), populations=["P1", "P2"])
    assert_sound(network)
    change = np.abs(np.diff(network.regulus.genes.values))[:, 0]
    sizes = np.minimum(change[network.edges["tf"]], change[network.edges["gene"]])
    columns = rank(network).columns.with_columns(size=sizes).filter(network.edges["sign"] == "activation")
    assert columns.select(pl.corr("size", "covariation", method="spearman")).item() > 0.3


def test_assays_may_share_populations_and_no_sample(study, infer):
    activity = replace(study.activity, samples=[f"atac {name}" for name in study.activity.samples])
    samples = pl.concat([study.samples, study.samples.with_columns(sample="atac " + pl.col("sample"))])
    network = infer(replace(study, activity=activity, samples=samples), methods=["regulus"])
    assert_sound(network)
    assert rank(network).columns["region_covariation"].n_unique() > 20


def test_missing_values(study, infer):
    rng = np.random.default_rng(0)
    gappy = {
        name: replace(matrix, values=np.where(rng.random(matrix.values.shape) < 0.05, np.nan, matrix.values))
        for name, matrix in study.matrices().items()
    }
    gappy["expression"].values[-5:] = gappy["activity"].values[-5:] = np.nan
    assert_sound(infer(replace(study, **gappy)))


def test_links_without_a_distance_count_as_ten_kilobases(infer):
    network = infer()

    def at(distance):
        links = network.candidates.links.with_columns(distance=distance, tss_distance=distance)
        return rank(replace(network, candidates=Candidates(links, network.candidates.sites))).columns

    assert at(pl.lit(None, pl.Int64)).equals(at(pl.lit(10_000)))
    assert at(pl.lit(2_000_000)).equals(at(pl.lit(10_000)))


def test_no_edges(infer):
    columns = rank(infer(methods=["findr"], threshold=1)).columns
    assert columns.shape == (0, len(MEANINGS) + len(PARTS))


def test_without_binding_the_notes_say_what_the_rate_means(study, infer):
    network = infer(replace(study, binding=None))
    assert_sound(network)
    assert "no binding support" in rank(network).notes[-1]


@pytest.mark.parametrize("factor", [1e-3, 37.3])
def test_the_unit_of_activity_changes_nothing(study, infer, factor):
    def in_unit(unit):
        activity = Matrix(study.activity.values * np.float32(unit), study.activity.samples, "normalised")
        return rank(infer(replace(study, activity=activity))).columns

    assert in_unit(factor).equals(in_unit(1))


def test_the_seed_moves_only_the_rate(infer):
    first, again, other = (rank(infer(seed=seed)).columns for seed in (0, 0, 1))
    assert first.equals(again)
    assert first.drop("fdr").equals(other.drop("fdr"))
    assert not first["fdr"].equals(other["fdr"])


@pytest.mark.parametrize("methods", [["regulus"], ["regulus", "findr"]])
def test_planted_edges_come_first_and_the_rate_holds(demo, infer, methods):
    edges = judged(infer(methods=methods), demo)
    assert edges["true"].mean() < 0.5
    assert edges.head(edges["true"].sum())["true"].mean() > 0.75
    for rate in (0.1, 0.2):
        passing = edges.filter(pl.col("fdr") <= rate)
        assert len(passing) > 100
        assert 1 - passing["true"].mean() < rate + 0.05


def test_confident_signs_are_right_more_often(demo, infer):
    edges = judged(infer(), demo).sort("sign_confidence")
    right = (edges["sign"].cast(pl.String) == edges["planted"]).fill_null(False)
    assert right.tail(len(edges) // 10).mean() > 0.9 > 0.3 > right.head(len(edges) // 2).mean()
    assert (edges.filter(pl.col("sign") == "ambiguous")["sign_confidence"] == 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_nothing_passes_on_shuffled_input(study, infer, seed):
    ranking = rank(infer(shuffled(study, seed)))
    assert len(ranking.columns) > 300
    assert ranking.columns["fdr"].min() > 0.1
    assert ranking.notes[0].startswith("No edge reaches")


def test_known_blood_edges_rank_high(heme):
    from cisgraph.workspace.view import View

    with View(heme) as view:
        study = view.study.whole
    network = network_of(study, {"populations": ["HSC", "Ery", "Mono", "B"]})
    names = {role: study.genes["name"].gather(network.edges[role]) for role in ("tf", "gene")}
    top = rank(network).columns.with_columns(**names).top_k(10_000, by="score")
    assert {("GATA1", "ALAS2"), ("GATA1", "KLF1"), ("EBF1", "CD79A")} <= set(top.select("tf", "gene").rows())
