import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import cisgraph
from cisgraph.errors import CisgraphError, SettingsError
from cisgraph.inference.differential import differential
from cisgraph.study import Matrix

CHANGED = 30


def simulated(replicates, rows=300):
    """Counts of three populations. The first rows are 8 times higher in A."""
    rng = np.random.default_rng(0)
    groups = {
        name: [f"{name}{n}" for n in range(count)] for name, count in zip("ABC", replicates, strict=True)
    }
    samples = [sample for members in groups.values() for sample in members]
    depths = rng.lognormal(0, 0.4, len(samples))
    means = rng.lognormal(4, 1.3, (rows, 1)) * depths
    means[:CHANGED, : replicates[0]] *= 8
    counts = rng.poisson(means * rng.gamma(12, 1 / 12, means.shape))
    return Matrix((counts / depths).astype(np.float32), samples, "counts", list(1 / depths)), groups


@pytest.fixture
def pydeseq2():
    return pytest.importorskip("pydeseq2", reason="needs the deseq extra")


def test_planted_changes_are_found_and_few_others(pydeseq2):
    matrix, groups = simulated((3, 3, 4))
    found = differential(matrix, groups).filter(pl.col("padj") < 0.05, pl.col("log2_fold_change").abs() > 1)
    planted = found.filter(pl.col("row") < CHANGED, population="A")
    assert planted.height >= CHANGED - 1
    assert planted["log2_fold_change"].median() == pytest.approx(3, abs=0.2)
    assert found.filter(pl.col("row") >= CHANGED).height <= 3


def test_untested_rows_are_left_out(pydeseq2):
    matrix, groups = simulated((2, 2, 2))
    matrix.values[40], matrix.values[41], matrix.values[42, 0] = 0, np.nan, np.nan
    assert set(differential(matrix, groups)["row"]) & {39, 40, 41, 42} == {39}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("replicates", [(2, 3, 4), (8, 8, 8)])
def test_results_equal_plain_pydeseq2(pydeseq2, replicates):
    from pydeseq2.dds import DeseqDataSet
    from pydeseq2.default_inference import DefaultInference
    from pydeseq2.ds import DeseqStats

    class Unstuck(DefaultInference):
        """PyDESeq2's optimiser stays put if it starts at the least dispersion, where the loss is flat."""

        def alpha_mle(self, alpha_hat, **given):
            start = alpha_hat if given.get("prior_reg") else np.maximum(alpha_hat, 0.05)
            return super().alpha_mle(alpha_hat=start, **given)

    matrix, groups = simulated(replicates)
    matrix.values[50, : replicates[0]] = 0
    matrix.values[51, -1] *= 200
    counts = pd.DataFrame(np.rint(matrix.values / matrix.scale).T.astype(int), matrix.samples)
    sheet = pd.DataFrame({"condition": [sample[0] for sample in matrix.samples]}, matrix.samples)
    model = DeseqDataSet(counts=counts, metadata=sheet, inference=Unstuck(n_cpus=1), quiet=True)
    model.deseq2()
    tests = DeseqStats(model, np.array([0, -0.5, -0.5]), independent_filter=False, n_cpus=1, quiet=True)
    tests.summary()
    expected = tests.results_df.reset_index(drop=True)[counts.sum().to_numpy() >= 10].dropna()

    factors = model.obs["size_factors"].to_numpy()
    same = replace(matrix, values=(counts.T / factors).to_numpy(np.float32), scale=list(1 / factors))
    found = differential(same, groups).filter(population="A")
    assert found["row"].to_list() == expected.index.to_list()
    np.testing.assert_allclose(found["log2_fold_change"], expected["log2FoldChange"], atol=0.01)
    np.testing.assert_allclose(np.log10(found["padj"]), np.log10(expected["padj"]), atol=0.05, rtol=0.03)


def test_copies_of_a_sample_are_no_replicates(pydeseq2):
    matrix, groups = simulated((2, 2, 2))
    copies = replace(matrix, values=matrix.values[:, ::2].repeat(2, axis=1), scale=[1] * 6)
    with pytest.raises(SettingsError, match="copies"):
        differential(copies, groups)


def test_a_study_that_cannot_be_tested_is_refused():
    matrix, groups = simulated((2, 2, 1))
    with pytest.raises(SettingsError, match="fewer of 'C'"):
        differential(matrix, groups)
    with pytest.raises(SettingsError, match='needs units = "counts", not "log"'):
        differential(replace(matrix, units="log"), groups)
    with pytest.raises(SettingsError, match="needs 20 rows"):
        differential(*simulated((2, 2, 2), rows=5))


def test_a_missing_library_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pydeseq2", None)
    with pytest.raises(CisgraphError, match=r"pip install 'cisgraph\[deseq\]'"):
        differential(*simulated((2, 2, 2)))


def test_a_run_lets_the_tests_decide_what_is_constant(pydeseq2, simulation, workspace, tmp_path):
    by_range = cisgraph.open(workspace).result().counts
    none_pass = {"compute_differential": True, "differential_log2_fold": 30, "methods": ["regulus"]}
    strict = cisgraph.run(simulation.study_file, tmp_path, **none_pass).counts
    tested = cisgraph.run(simulation.study_file, tmp_path, compute_differential=True).counts
    assert strict["constant_genes"] == strict["genes"] and strict["edges"] == 0
    assert tested["regulus_edges"] > 0 and tested["constant_genes"] != by_range["constant_genes"]
