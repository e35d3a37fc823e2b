"""The regions behind the edges, for genome browsers: one line per TF, region, gene and sign."""

from typing import IO

import polars as pl

from cisgraph.exchange.export.networks import write_lines
from cisgraph.exchange.export.selection import PAIR, Selection

_COLOURS = {"activation": "213,94,0", "inhibition": "0,114,178"}
_NO_STRAND = pl.lit(".")


def bed(selection: Selection, output: IO[bytes]) -> None:
    """BED9, coloured by sign."""
    lines = _placed(selection).select(
        "chrom",
        "start",
        "end",
        "name",
        "shade",
        strand=_NO_STRAND,
        thick_start="start",
        thick_end="end",
        colour="colour",
    )
    write_lines(lines, output)


def bedpe(selection: Selection, output: IO[bytes]) -> None:
    """From each region to its gene's nearest TSS, followed by colour, TF, gene and sign."""
    placed = _placed(selection)
    loci = selection.view.study.table("loci").select("strand", "tss", gene_row="gene", tss_chrom="chrom")
    apart = (2 * pl.col("tss") - pl.col("start") - pl.col("end")).abs()
    nearest = (
        placed.select("region_row", "gene_row", "chrom", "start", "end")
        .unique()
        .join(loci, on="gene_row")
        .sort(pl.col("chrom") != pl.col("tss_chrom"), apart, "tss")
        .unique(["region_row", "gene_row"], keep="first")
        .drop("chrom", "start", "end")
    )
    lines = placed.join(nearest, on=["region_row", "gene_row"], how="left", maintain_order="left").select(
        "chrom",
        "start",
        "end",
        pl.col("tss_chrom").fill_null("."),
        pl.col("tss").fill_null(-1),
        (pl.col("tss") + 1).fill_null(-1).alias("tss_end"),
        "name",
        "score",
        _NO_STRAND,
        pl.col("strand").fill_null("."),
        "colour",
        "tf",
        "gene",
        "sign",
    )
    write_lines(lines, output)


def _placed(selection: Selection) -> pl.DataFrame:
    """Evidence with its region's coordinates, in their order. `shade` is the edge's rank, as 0 to 1000."""
    scores = selection.run.table("edges").select(
        *PAIR, "score", shade=(1000 * pl.col("score").rank("max") / pl.len()).round().cast(pl.Int32)
    )
    evidence = selection.rows_of("evidence").select(*PAIR, "region_row", "tf", "gene", "sign")
    evidence = evidence.drop_nulls("region_row").unique([*PAIR, "region_row", "sign"]).join(scores, on=PAIR)
    places = selection.view.study.table("regions").select("chrom", "start", "end")[evidence["region_row"]]
    return (
        evidence.hstack(places)
        .sort("chrom", "start", "end", "tf", "gene", "sign")
        .with_columns(
            name=pl.format("{}>{}", "tf", "gene").str.replace_all(r"\s", "_"),
            colour=pl.col("sign").cast(pl.String).replace_strict(_COLOURS, default="128,128,128"),
        )
    )
