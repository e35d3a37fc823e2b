"""Workspaces written by earlier releases. The archives are simulated studies and are never regenerated."""

import tarfile
from pathlib import Path

import pandas as pd
import pytest

import cisgraph
from cisgraph.workspace.layout import FORMAT
from tests.studies import edges_of, stored_edges


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_workspace_of_each_format_opens_whole(version, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"format-{version}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="tar")
    opened = cisgraph.open(tmp_path)
    assert opened.runs()["run"].tolist() == ["main", "strict"]
    for run in ("main", "strict"):
        table = pd.read_csv(tmp_path / "runs" / run / "edges.tsv", sep="\t")
        written = set(table[["tf", "gene", "sign"]].itertuples(index=False, name=None))
        assert written and stored_edges(opened, run) == edges_of(opened.result(run)) == written
    assert len(cisgraph.imports(opened)) == 1
    assert cisgraph.validate(opened).empty
    assert cisgraph.report(opened, tmp_path / "report.html").is_file()
    before = stored_edges(opened, "strict")
    opened.remove("main")
    assert edges_of(cisgraph.run(tmp_path, tmp_path, name="again", deviation=0)) == before
    assert stored_edges(opened, "strict") == before
