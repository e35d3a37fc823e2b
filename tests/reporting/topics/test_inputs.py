import numpy as np
import pytest

from cisgraph.reporting.topics.inputs import VARIABLE_ROWS, principal_components
from cisgraph.study import Matrix


def matrix(values, units="log"):
    return Matrix(np.asarray(values, np.float32), [f"S{n}" for n in range(np.shape(values)[1])], units)


@pytest.mark.parametrize("shape", [(VARIABLE_ROWS + 500, 9), (6, 40)])
def test_components_are_those_of_an_svd_of_the_most_variable_rows(shape):
    counts = np.random.default_rng(0).gamma(1, 50, shape)
    logs = np.log2(counts + 1)
    kept = logs[np.argsort(logs.var(axis=1))[-VARIABLE_ROWS:]]
    left, sizes, _ = np.linalg.svd((kept - kept.mean(axis=1, keepdims=True)).T, full_matrices=False)
    found = principal_components(matrix(counts, "normalised"))
    assert np.abs(found.scores) == pytest.approx(np.abs(left[:, :2] * sizes[:2]), abs=0.01)
    assert found.explained == pytest.approx(sizes[:2] ** 2 / (sizes**2).sum(), abs=1e-4)


def test_missing_values_leave_every_sample_a_place():
    values = np.random.default_rng(0).normal(size=(30, 5))
    values[0], values[1, 2] = np.nan, np.nan
    found = principal_components(matrix(values))
    assert found.rows == 29 and np.isfinite(found.scores).all()


@pytest.mark.parametrize("values", [np.ones((10, 5)), np.arange(20).reshape(10, 2)])
def test_flat_rows_or_two_samples_give_no_components(values):
    assert principal_components(matrix(values)) is None
