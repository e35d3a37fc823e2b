"""How much each step of a run kept, and why the rest went."""

from typing import Any

import numpy as np
import polars as pl

from cisgraph.inference.network import Network, Regulus
from cisgraph.pipeline.plan import Plan
from cisgraph.pipeline.scope import Mask, Scope
from cisgraph.pipeline.search import Found

Step = dict[str, Any]


def summarise(network: Network, plan: Plan, scope: Scope, found: Found) -> dict[str, Any]:
    """methods, skipped, counts, steps (what, of, kept, dropped) and notes, ready for JSON."""
    counts = _counts(network, scope)
    steps = [_genes(network, scope), *_binding_steps(network, scope, found)]
    notes = list(network.study.notes)
    if network.regulus is not None:
        steps += _regulus_steps(network, network.regulus, counts)
        notes += _regulus_notes(network, network.regulus, counts)
    if network.findr is not None:
        steps += _findr_steps(network, counts)
        notes += network.findr.notes
    return {
        "methods": plan.methods,
        "skipped": plan.skipped,
        "counts": counts,
        "steps": steps,
        "notes": notes,
    }


def _counts(network: Network, scope: Scope) -> dict[str, int]:
    signs = network.edges["sign"]
    counts = {
        "genes": scope.live_genes.sum(),
        "regions": scope.live_regions.sum(),
        "tfs": network.candidates.region_counts.any(axis=1).sum(),
        "candidates": network.candidates.count(),
        "candidate_pairs": np.count_nonzero(network.candidates.region_counts),
        "edges": len(signs),
        **{sign: (signs == sign).sum() for sign in ("activation", "inhibition", "ambiguous")},
    }
    if network.regulus is not None:
        counts["constant_genes"] = network.regulus.genes.constant.sum()
        signed = network.evidence.filter(pl.col("method") == "regulus")
        counts["signed_triples"] = signed.n_unique(["link", "site"])
        counts["regulus_edges"] = (network.edges["regions"] > 0).sum()
    if network.findr is not None:
        counts |= {f"findr_{name}": count for name, count in network.findr.counts.items()}
        counts["findr_targets"] = network.findr.targets.n_unique(["tf", "gene"])
        counts["findr_edges"] = (network.edges["method"] != "regulus").sum()
    return {name: int(count) for name, count in counts.items()}


def _step(what: str, kept: int, dropped: dict[str, int]) -> Step:
    return {
        "what": what,
        "of": kept + sum(dropped.values()),
        "kept": kept,
        "dropped": {reason: count for reason, count in dropped.items() if count},
    }


def _sieve(what: str, start: Mask, sieves: dict[str, Mask | None], outside: dict[str, int]) -> Step:
    """Apply masks in turn; each is keyed by the reason for what it drops."""
    kept, dropped = start, dict(outside)
    for reason, mask in sieves.items():
        if mask is not None:
            dropped[reason], kept = int((kept & ~mask).sum()), kept & mask
    return _step(what, int(kept.sum()), dropped)


def _mask(rows: pl.Series | np.ndarray, size: int) -> Mask:
    return np.bincount(np.asarray(rows), minlength=size) > 0


def _genes(network: Network, scope: Scope) -> Step:
    measured = None if network.regulus is None else ~network.regulus.genes.unmeasured
    sieves = {"not measured in some population": measured, "silent": scope.live_genes}
    return _sieve("genes", np.ones_like(scope.live_genes), sieves, {})


def _binding_steps(network: Network, scope: Scope, found: Found) -> list[Step]:
    study, candidates = network.study, network.candidates
    if found.sites.is_empty() and study.binding is None:
        return []
    genes, regions = len(study.genes), len(study.regions)
    bound = _mask(found.sites["tf"], genes) | _mask(candidates.tfs, genes)
    if study.binding is not None:
        bound |= _mask(study.binding["tf"], genes)
    live_sites = found.sites.filter(pl.Series(scope.live_genes).gather(found.sites["tf"]))
    linked = _mask(candidates.links["region"], regions)
    of_regions = {
        "not measured in some population": None
        if network.regulus is None
        else ~network.regulus.regions.unmeasured,
        "silent": scope.live_regions,
    }
    of_live_regions: dict[str, Mask | None] = {
        "with no site of an expressed TF": _mask(live_sites["region"], regions) | linked,
        "with no expressed gene in range": linked,
    }
    of_targets = {
        "not chosen": scope.chosen_genes,
        "with no coordinates": _mask(study.loci["gene"], genes) | _mask(candidates.links["gene"], genes),
        "with no bound region in range": _mask(candidates.links["gene"], genes),
    }
    of_tfs = {
        "with no site in any region": bound,
        "not chosen": scope.chosen_tfs,
        "silent": scope.live_genes,
        "with no site in range of a gene": _mask(candidates.tfs[candidates.region_counts.any(axis=1)], genes),
    }
    unmatched = {"not in the expression data": 0 if study.unmatched_tfs is None else len(study.unmatched_tfs)}
    return [
        _sieve("genes with candidates", scope.live_genes, of_targets, {}),
        _sieve("regions", np.ones(regions, np.bool_), of_regions, {}),
        _sieve("regions with candidates", scope.live_regions, of_live_regions, {}),
        _sieve("TFs with candidates", bound | study.genes["is_tf"].to_numpy(), of_tfs, unmatched),
    ]


def _regulus_steps(network: Network, regulus: Regulus, counts: dict[str, int]) -> list[Step]:
    per_gene = network.candidates.region_counts.sum(axis=0, dtype=np.int64)
    constant = int(per_gene[regulus.genes.constant[: len(per_gene)]].sum())
    unfit = counts["candidates"] - constant - counts["signed_triples"]
    unsigned = counts["candidate_pairs"] - counts["regulus_edges"]
    dropped = {"with a constant gene": constant, f"not fitting the table at δ = {regulus.deviation}": unfit}
    return [
        _step("candidates signed", counts["signed_triples"], dropped),
        _step("Regulus edges", counts["regulus_edges"], {"candidate pairs with no signed region": unsigned}),
    ]


def _regulus_notes(network: Network, regulus: Regulus, counts: dict[str, int]) -> list[str]:
    notes = [f"{counts['constant_genes']:,} genes are constant; Regulus gives them no regulator."]
    signed = network.edges.filter(pl.col("regions") > 0)
    if by_regions := int(regulus.genes.constant[signed["tf"].to_numpy()].sum()):
        notes.append(f"{by_regions:,} edges have a constant TF and are signed by their regions alone.")
    if len(regulus.groups) == 2:
        notes.append(
            "With two populations every sign rests on one contrast and very many pairs pass: go by the score."
        )
    return notes


def _findr_steps(network: Network, counts: dict[str, int]) -> list[Step]:
    anchored, passing = counts["findr_tfs_with_anchor"], counts["findr_tfs_passing_gate"]
    of_tfs = {
        "with no anchor": counts["findr_tfs"] - anchored,
        "with no significant link to their anchor": anchored - passing,
    }
    chosen = network.settings.tfs or network.settings.genes or network.settings.gene_pattern
    reason = "targets not chosen or not bound" if chosen else "targets that their TF does not bind near"
    return [
        _step("TFs scored by Findr", passing, of_tfs),
        _step(
            "Findr edges", counts["findr_edges"], {reason: counts["findr_targets"] - counts["findr_edges"]}
        ),
    ]
