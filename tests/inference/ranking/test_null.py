from dataclasses import replace

import numpy as np
import pytest

from cisgraph.inference.ranking import rank
from cisgraph.inference.ranking.null import false_discovery_rates, scores_with, shuffled
from cisgraph.inference.ranking.scorer import Donors, Scorer


@pytest.mark.parametrize("seed", range(5))
def test_rates_follow_their_definition(seed):
    rng = np.random.default_rng(seed)
    scores, risks = rng.integers(0, 60, 200).astype(float), rng.random(200) * (rng.random(200) < 0.2)
    nulls = [rng.integers(0, 40, size).astype(float) for size in (150, 0, 300)]

    def at(cut):
        false = 1 + np.mean([(null >= cut).sum() for null in nulls]) + risks[scores >= cut].sum()
        return min(false / (scores >= cut).sum(), 1)

    expected = [min(at(cut) for cut in set(scores) if cut <= score) for score in scores]
    np.testing.assert_allclose(false_discovery_rates(scores, nulls, risks), expected)


def test_a_shuffle_moves_every_profile_within_its_kind(infer):
    scorer = Scorer(infer())
    donors = shuffled(scorer, np.random.default_rng(0))
    for rows, among in ((donors.tfs, scorer.pool), (donors.regions, scorer.sites.regions)):
        assert set(np.flatnonzero(rows != np.arange(len(rows)))) == set(among) == set(rows[among])


def test_the_null_scores_as_a_run_on_the_shuffled_study_would(study, infer):
    scorer = Scorer(infer())
    donors = Donors(scorer.own.tfs, shuffled(scorer, np.random.default_rng(0)).regions)
    moved = replace(study, activity=replace(study.activity, values=study.activity.values[donors.regions]))
    rerun = np.sort(rank(infer(moved)).columns["score"])
    np.testing.assert_allclose(np.sort(scores_with(scorer, donors)), rerun, rtol=1e-3)
