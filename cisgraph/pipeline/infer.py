"""Run the methods on what the search found."""

import polars as pl

from cisgraph import progress
from cisgraph.inference.edges import PAIR, gather_evidence, merge_edges
from cisgraph.inference.findr.network import FindrNetwork, score_study
from cisgraph.inference.network import Network, Regulus
from cisgraph.inference.regulus.signing import sign_candidates
from cisgraph.pipeline.scope import Scope, marked
from cisgraph.pipeline.search import Found
from cisgraph.settings import Settings
from cisgraph.study import Study


def infer(study: Study, settings: Settings, scope: Scope, regulus: Regulus | None, found: Found) -> Network:
    signed = findr = targets = None
    if regulus is not None:
        with progress.step("Signing candidates"):
            signed = sign_candidates(
                found.candidates,
                regulus.genes.levels,
                regulus.regions.levels,
                regulus.costs,
                regulus.deviation,
            )
    if found.anchor_pairs is not None:
        findr = score_study(study, found.anchor_pairs, settings)
        targets = _eligible(findr, settings, scope, found)
    with progress.step("Merging edges"):
        evidence = gather_evidence(found.candidates, signed, targets)
        edges = merge_edges(evidence)
        scores = pl.lit(None) if findr is None else pl.Series(findr.scores_of(edges["tf"], edges["gene"]))
        edges = edges.with_columns(findr_score=scores.cast(pl.Float32).fill_nan(None))
    return Network(
        study, settings, found.candidates, regulus, findr, targets, evidence, edges, found.anchor_pairs
    )


def _eligible(findr: FindrNetwork, settings: Settings, scope: Scope, found: Found) -> pl.DataFrame:
    """Findr's targets among the chosen pairs. A TF with binding data keeps only its candidates."""
    targets = findr.targets.filter(marked(scope.chosen_tfs, "tf"), marked(scope.chosen_genes, "gene"))
    if found.own is not None and (shared := [name for name in PAIR if name in found.own.columns]):
        targets = targets.join(found.own, on=shared, how="semi", maintain_order="left")
    if settings.all_targets:
        return targets
    candidates = found.candidates
    bound = pl.concat([found.sites["tf"].unique(), pl.Series(candidates.tfs)])
    supported = pl.Series(
        candidates.regions_between(targets["tf"].to_numpy(), targets["gene"].to_numpy()) > 0
    )
    return targets.filter(supported | ~pl.col("tf").is_in(bound.implode()))
