"""How much of a planted network a run found."""

from dataclasses import dataclass
from math import nan

import polars as pl


@dataclass(frozen=True)
class Recovery:
    """Counts of TF-gene pairs, and their ratios. A ratio with nothing to divide by is NaN."""

    planted: int
    edges: int
    found: int
    """Planted pairs that are edges, whatever their sign."""
    recall: float
    precision: float
    sign_agreement: float
    """The share of found pairs with the planted sign. An ambiguous sign does not agree."""
    top_precision: float
    """The precision of the best-scoring edges, taking as many as were planted; NaN without scores."""


def recovery(edges: pl.DataFrame, planted: pl.DataFrame) -> Recovery:
    """Compare `edges` (tf, gene, sign and perhaps score; a row per pair) with `planted` (tf, gene, sign)."""
    truth = planted.select("tf", "gene", planted_sign="sign")
    judged = edges.with_columns(pl.col("tf", "gene", "sign").cast(pl.String)).join(
        truth, on=["tf", "gene"], how="left", maintain_order="left"
    )
    found = judged["planted_sign"].count()
    top = judged.clear()
    if "score" in edges.columns:
        top = judged.sort("score", descending=True, nulls_last=True, maintain_order=True).head(planted.height)
    return Recovery(
        planted=planted.height,
        edges=edges.height,
        found=found,
        recall=_ratio(found, planted.height),
        precision=_ratio(found, edges.height),
        sign_agreement=_ratio(judged.filter(pl.col("sign") == pl.col("planted_sign")).height, found),
        top_precision=_ratio(top["planted_sign"].count(), top.height),
    )


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else nan
