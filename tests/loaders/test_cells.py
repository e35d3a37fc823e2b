from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cisgraph.errors import InputError
from cisgraph.loaders import cells, study_from_mapping
from tests.loaders.lab import notes

h5py = pytest.importorskip("h5py")

NAMES = ["GATA1", "HBB", "PAX5"]
PEAKS = ["chr1:1000-1500", "chr2:1000-1500"]
COUNTS = np.random.default_rng(0).poisson(2, (90, 5)).astype(np.float32)
OBS = pd.DataFrame(
    {"type": pd.Categorical(["HSC", "Ery"] * 43 + ["rare"] * 2 + [None] * 2), "donor": np.arange(90) // 45},
    index=[f"cell{number}" for number in range(90)],
)
KEYS = {"units": "counts", "group_by": "type"}


def write_frame(group, frame):
    group.attrs.update({"_index": "_index", "column-order": list(frame.columns)})
    group["_index"] = list(frame.index)
    for name, column in frame.items():
        if column.dtype == "category":
            group[f"{name}/codes"], group[f"{name}/categories"] = (
                column.cat.codes,
                list(column.cat.categories),
            )
        else:
            group[name] = column.to_numpy()


def write_cells(group, counts, names, obs=OBS, form="csr"):
    write_frame(group.create_group("obs"), obs)
    write_frame(group.create_group("var"), pd.DataFrame(index=names))
    group["layers/doubled"] = 2 * counts
    if form == "dense":
        group["X"] = counts
        return
    matrix = sparse.csr_array(counts).asformat(form)
    group.create_group("X").attrs.update({"encoding-type": f"{form}_matrix", "shape": counts.shape})
    for part in ("data", "indices", "indptr"):
        group["X"][part] = getattr(matrix, part)


def raw_counts(matrix):
    return np.rint(matrix.values / matrix.scale)


def summed(counts, by):
    return (
        pd.DataFrame(counts, index=OBS.index)
        .groupby([OBS[column] for column in by], observed=True)
        .sum()
        .drop("rare")
        .T
    )


@pytest.mark.parametrize("form", ["csr", "csc", "dense"])
def test_a_multiome_matrix_is_summed_and_split(lab, monkeypatch, form):
    monkeypatch.setattr(cells, "PIECE", 70)
    with h5py.File(lab.folder / "a.h5ad", "w") as file:
        write_cells(file, COUNTS, NAMES + PEAKS, form=form)
    keys = KEYS | {"file": lab.folder / "a.h5ad", "group_by": ["type", "donor"]}
    study = lab.load(expression=keys, activity=keys)
    assert study.samples.rows() == [
        (f"{kind}_{donor}", kind, donor) for kind in ("Ery", "HSC") for donor in "01"
    ]
    np.testing.assert_array_equal(raw_counts(study.expression), summed(COUNTS[:, :3], ["type", "donor"]))
    np.testing.assert_array_equal(raw_counts(study.activity), summed(COUNTS[:, 3:], ["type", "donor"]))
    assert study.has_sample_sheet
    assert "fewer than 10 cells were left out: 'rare_1'" in notes(study)


def test_modalities_are_matched_by_cell_name(lab):
    with h5py.File(lab.folder / "a.h5mu", "w") as file:
        write_frame(file.create_group("obs"), OBS[[]])
        write_cells(file.create_group("mod/first"), COUNTS[:, :3], NAMES)
        write_cells(file.create_group("mod/second"), COUNTS[::-1, 3:], PEAKS, OBS[[]][::-1])
    keys = KEYS | {"file": lab.folder / "a.h5mu"}
    np.testing.assert_array_equal(
        raw_counts(lab.load(expression=keys, activity=keys).activity), summed(COUNTS[:, 3:], ["type"])
    )


def in_memory(matrix):
    return SimpleNamespace(
        X=matrix, obs=OBS, var=pd.DataFrame(index=NAMES), raw=None, layers={"counts": COUNTS[:, :3]}
    )


def test_objects_in_memory(lab):
    logged = KEYS | {"file": in_memory(sparse.csr_matrix(np.log1p(COUNTS[:, :3])))}
    with pytest.raises(InputError, match=r"not whole numbers.*layer ="):
        lab.load(expression=logged)
    study = lab.load(expression=logged | {"layer": "counts"})
    np.testing.assert_array_equal(raw_counts(study.expression), summed(COUNTS[:, :3], ["type"]))
    prints = {
        study_from_mapping(
            lab.mapping(expression=KEYS | {"file": in_memory(COUNTS[:, :3] + extra)})
        ).fingerprint()
        for extra in (0, 0, 1)
    }
    assert len(prints) == 2


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"group_by": []}, "Name the obs column.*'type', 'donor'"),
        ({"group_by": "typ"}, "Did you mean 'type'"),
        ({"layer": "spliced"}, "no layer 'spliced'.*'counts'"),
        ({"min_cells": 500}, "No group has"),
    ],
)
def test_errors(lab, keys, message):
    with pytest.raises(InputError, match=message):
        lab.load(expression=KEYS | {"file": in_memory(COUNTS[:, :3])} | keys)


def test_another_kind_of_file(lab):
    with pytest.raises(InputError, match="cannot be read as AnnData"):
        lab.load(expression=KEYS | {"file": lab.save("a.h5ad", "text")})
