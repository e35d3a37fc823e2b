"""A run as a subject, with the baselines that its study allows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from cisgraph.evaluation.circuits import groups_of
from cisgraph.evaluation.subject import Rows, Subject, Values
from cisgraph.inference.candidates import Candidates
from cisgraph.inference.circuits import circuit_weights
from cisgraph.inference.findr.cohort import make_cohort
from cisgraph.inference.ranking.sites import WeighedSites
from cisgraph.inference.regulus.patterns import Groups, population_means
from cisgraph.pipeline.scope import find_scope
from cisgraph.settings import Settings
from cisgraph.study import Study
from cisgraph.workspace.view import View

DISTANCE_SCALE = 25_000
_JUDGED = ("score", "fdr", "findr_score", "cost", "sign_confidence")


def stored_subject(view: View, run: str | None) -> Subject:
    stored = view.run(run)
    rows = {"tf": pl.col("tf_row"), "gene": pl.col("gene_row")}
    costs = stored.scan("evidence").with_columns(**rows).group_by(list(rows)).agg(pl.min("cost")).collect()
    edges = stored.table("edges").with_columns(**rows).join(costs, list(rows), "left", maintain_order="left")
    scored = stored.table("anchors").filter("scored")["tf_row"].to_list() if stored.has("anchors") else []
    return run_subject(
        view.study.whole, stored.settings, stored.populations, stored.candidates, edges, scored
    )


def run_subject(
    study: Study,
    settings: Settings,
    populations: Sequence[str],
    candidates: Candidates,
    edges: pl.DataFrame,
    scored_tfs: Sequence[int],
) -> Subject:
    """`edges` has tf and gene as row numbers; `scored_tfs` are those that passed Findr's gate."""
    tf, gene = _reachable(study, settings, candidates, edges, scored_tfs)
    groups = groups_of(study, populations)
    correlation = _correlations(study, groups if populations else None, tf, gene)
    means = population_means(study.expression, groups, linear=True)
    subject = Subject(
        study.genes,
        tf,
        gene,
        edges.clear(),
        {
            "correlation": np.abs(correlation),
            **_site_baselines(study, settings, groups, candidates, tf, gene),
        },
        correlation,
        dict(zip(groups, means.T, strict=True)),
        study.loci.select("gene", "chrom", "tss").drop_nulls(),
    )
    edges = subject.located(edges).sort("score", descending=True, maintain_order=True)
    edges = edges.select(
        "pair",
        *(name for name in _JUDGED if name in edges and edges[name].count()),
        sign=(pl.col("sign") == "activation").cast(pl.Int8) - (pl.col("sign") == "inhibition").cast(pl.Int8),
        by_regulus=pl.col("method") != "findr",
    )
    return replace(subject, edges=edges)


def _reachable(
    study: Study, settings: Settings, candidates: Candidates, edges: pl.DataFrame, scored_tfs: Sequence[int]
) -> tuple[Rows, Rows]:
    """The candidate pairs, and every gene that Findr tested for each TF whose edges need no binding."""
    free = np.array(scored_tfs, np.intp)
    if not settings.all_targets:
        bound = candidates.tfs if study.binding is None else study.binding["tf"].unique().to_numpy()
        free = np.setdiff1d(free, np.union1d(candidates.tfs, bound))
    tfs = np.unique(np.concatenate([candidates.tfs, free, edges["tf"].unique()]).astype(np.intp))
    reachable = np.zeros((len(tfs), len(study.genes)), np.bool_)
    if len(free):
        scope, tested = find_scope(study, settings, None), make_cohort(study, settings).genes.varies
        free = free if scope.chosen_tfs is None else free[scope.chosen_tfs[free]]
        reachable[np.searchsorted(tfs, free)] = tested & (scope.chosen_genes is None or scope.chosen_genes)
    counts = candidates.region_counts
    reachable[np.searchsorted(tfs, candidates.tfs), : counts.shape[1]] |= counts > 0
    reachable[np.searchsorted(tfs, edges["tf"].to_numpy()), edges["gene"].to_numpy()] = True
    reachable[np.arange(len(tfs)), tfs] = False
    slot, gene = np.nonzero(reachable)
    return tfs[slot], gene


def _correlations(study: Study, groups: Groups | None, tf: Rows, gene: Rows) -> Values:
    """Pearson's r of log expression over the compared populations, or else over the samples."""
    matrix = study.expression
    values = matrix.values if groups is None else population_means(matrix, groups)
    logs = np.ma.masked_invalid(values if matrix.is_log else np.log2(values + 1))
    centred = (logs - logs.mean(axis=1, keepdims=True)).filled(0)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)
    tfs = np.unique(tf)
    return np.asarray((unit[tfs] @ unit.T)[np.searchsorted(tfs, tf), gene].round(6), np.float32)


def _site_baselines(
    study: Study, settings: Settings, groups: Groups, candidates: Candidates, tf: Rows, gene: Rows
) -> dict[str, Values]:
    if candidates.links.is_empty():
        return {}
    sites = WeighedSites(study, candidates, settings.max_distance)
    near = sites.summed(np.exp(-sites.distances / DISTANCE_SCALE), np.ones(len(sites.slots), np.float32))
    heaviest = np.zeros_like(near)
    for _, weights, _ in circuit_weights(study, candidates, groups, settings.max_distance):
        np.maximum(heaviest, weights, out=heaviest)
    cells, bound = (gene, sites.slot_of[tf]), np.isin(tf, sites.tfs)
    return {"distance": near[cells] * bound, "circuits": heaviest[cells] * bound}
