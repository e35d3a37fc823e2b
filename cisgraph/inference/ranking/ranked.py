"""A network's scores, false discovery rates and sign confidences."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from cisgraph.inference.network import Network
from cisgraph.inference.ranking.formula import MEANINGS, PARTS
from cisgraph.inference.ranking.null import false_discovery_rates, shuffled_scores, unbound_risks
from cisgraph.inference.ranking.scorer import Scorer, product

DIGITS = 4
NOTED_FDR = 0.1


@dataclass(frozen=True)
class Ranking:
    columns: pl.DataFrame
    """score, fdr, sign_confidence, then PARTS: one row per row of the network's edges."""
    notes: list[str] = field(default_factory=list)


def rank(network: Network) -> Ranking:
    """Score the network's edges. It changes no edge and no sign, and uses no reference network."""
    edges = network.edges
    if edges.is_empty():
        return Ranking(pl.DataFrame(schema=dict.fromkeys([*MEANINGS, *PARTS], pl.Float64)))
    scorer = Scorer(network)
    tf, gene, bound = (edges[name].to_numpy() for name in ("tf", "gene", "binding_support"))
    signed = scorer.sites.signed(network.evidence.filter(pl.col("method") == "regulus"))
    parts = scorer.parts(tf, gene, bound, signed, scorer.own)

    scores, risks = _rounded(product(parts)), np.zeros(len(edges))
    risks[~bound] = unbound_risks(network, edges.filter(~bound))
    nulls = [_rounded(null) for null in shuffled_scores(scorer)]
    rates = false_discovery_rates(scores, nulls, risks)

    direction = (edges["sign"] == "activation").to_numpy() * 1.0 - (edges["sign"] == "inhibition").to_numpy()
    agreement = np.maximum(direction * scorer.correlation(tf, gene), 0)
    confidence = 1 - (1 + parts["binding"].to_numpy()) ** -agreement

    columns = pl.DataFrame({"score": scores, "fdr": rates, "sign_confidence": confidence.round(DIGITS)})
    columns = columns.hstack(parts).select(pl.all().round_sig_figs(DIGITS))
    return Ranking(columns, _notes(columns, int((~bound).sum()), len(scorer.pool)))


def _rounded(scores: np.ndarray) -> np.ndarray:
    return pl.Series(scores).round_sig_figs(DIGITS).to_numpy()


def _notes(columns: pl.DataFrame, unbound: int, tfs: int) -> list[str]:
    rates = columns["fdr"].to_numpy()
    if passing := int((rates <= NOTED_FDR).sum()):
        notes = [f"{passing:,} of {len(rates):,} edges have a false discovery rate of 10% or less."]
    else:
        notes = [
            f"No edge reaches a false discovery rate of 10% (the least is {rates.min():.0%}): shuffled data "
            "gives edges that score as well. Use the score to choose what to test, not as proof."
        ]
    if tfs == 1:
        notes.append("With one expressed TF, the null could shuffle only the regions.")
    if unbound:
        notes.append(
            f"{unbound:,} edges have no binding support. Their false discovery rate tests the TF's link "
            "to its anchor, and cannot tell direct targets from indirect ones."
        )
    return notes
