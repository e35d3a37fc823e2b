import numpy as np
import pytest
from scipy import stats

from cisgraph.inference.findr.rows import Design


def oracle(row):
    present = ~np.isnan(row)
    scores = np.zeros(len(row))
    if len(set(row[present])) > 1:
        ranked = stats.norm.ppf(stats.rankdata(row[present]) / (present.sum() + 1))
        scores[present] = (ranked - ranked.mean()) / np.linalg.norm(ranked - ranked.mean())
    return scores


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("samples", [4, 41, 256, 257, 1036, 70_000])
def test_scores_equal_those_of_average_ranks(samples, dtype):
    random = np.random.default_rng(samples)
    noise = random.normal(size=samples)
    rows = [
        noise,
        random.poisson(0.6, samples),
        np.exp(20 * noise.clip(-4, 4)) * np.sign(random.normal(size=samples)),
        np.r_[-1e30, 1e6 + noise[1:]],  # All but one value share their leading bits.
        1 + 1e-12 * noise,
        random.choice([0.0, -0.0, 1e-44, -1], samples),
        np.where(noise > 1, np.nan, noise.round(1)),
        np.where(noise > 0, np.inf, noise),
        np.full(samples, 3.0),
        np.full(samples, np.nan),
    ]
    values = np.array(rows, dtype)
    unit = Design(samples).unit_rows(values)
    expected = np.array([oracle(row) for row in values])
    np.testing.assert_allclose(unit.values, expected, atol=3e-7)
    assert unit.varies.tolist() == expected.any(axis=1).tolist()


def test_missing_values_leave_no_residual_after_covariates():
    batch = np.arange(60) % 2
    values = np.random.default_rng(0).normal(size=(1, 60)) + 5 * batch
    values[0, 1:12:2] = np.nan
    unit = Design(60, batch[None]).unit_rows(values).values[0]
    assert np.abs(unit[1:12:2]).max() < 1e-4
    assert unit @ batch == pytest.approx(0, abs=1e-5)
