"""Merge what Regulus and Findr found into TF-gene edges, keeping the evidence."""

import polars as pl

from cisgraph.inference.candidates import Candidates

SIGN = pl.Enum(["activation", "inhibition", "ambiguous"])
METHOD = pl.Enum(["regulus", "findr", "regulus+findr"])
PAIR = ["tf", "gene"]

_EVIDENCE: dict[str, pl.DataType | type[pl.DataType]] = {
    "tf": pl.UInt32, "region": pl.UInt32, "gene": pl.UInt32, "sign": SIGN, "method": METHOD,
    "cost": pl.UInt16, "distance": pl.Int64, "tss_distance": pl.Int64, "site_score": pl.Float32,
    "anchor": pl.UInt32, "link": pl.UInt32, "site": pl.UInt32,
}  # fmt: skip


def _sign(inhibits: pl.Expr) -> pl.Expr:
    return pl.when(inhibits).then(pl.lit("inhibition", SIGN)).otherwise(pl.lit("activation", SIGN))


def gather_evidence(
    candidates: Candidates, signed: pl.DataFrame | None, findr_targets: pl.DataFrame | None
) -> pl.DataFrame:
    """A row per triple that Regulus signs, and per anchor and candidate region of a Findr target.

    A Findr target with no candidate region has one row per anchor, whose region is null.
    """
    parts = [pl.DataFrame(schema=_EVIDENCE)]
    if signed is not None:
        triples = candidates.describe(signed)
        parts.append(triples.with_columns(sign=_sign(pl.col("inhibits")), method=pl.lit("regulus", METHOD)))
    if findr_targets is not None:
        regions = candidates.describe(candidates.of_pairs(findr_targets))
        targets = findr_targets.select(
            *PAIR, "anchor", sign=_sign(pl.col("correlation") < 0), method=pl.lit("findr", METHOD)
        )
        parts.append(targets.join(regions, on=PAIR, how="left"))
    evidence = pl.concat(parts, how="diagonal_relaxed").select(list(_EVIDENCE)).cast(pl.Schema(_EVIDENCE))
    return evidence.sort(*PAIR, "method", "region", "sign", "anchor")


def merge_edges(evidence: pl.DataFrame) -> pl.DataFrame:
    """tf, gene, sign, method, regions (how many Regulus signed) and binding_support, sorted by pair."""
    return evidence.group_by(PAIR, maintain_order=True).agg(
        _agreed("sign", otherwise=pl.lit("ambiguous", SIGN)),
        _agreed("method", otherwise=pl.lit("regulus+findr", METHOD)),
        regions=pl.col("region").filter(pl.col("method") == "regulus").n_unique(),
        binding_support=pl.col("region").is_not_null().any(),
    )


def _agreed(column: str, otherwise: pl.Expr) -> pl.Expr:
    code = pl.col(column).to_physical()
    return pl.when(code.min() == code.max()).then(pl.first(column)).otherwise(otherwise).alias(column)
