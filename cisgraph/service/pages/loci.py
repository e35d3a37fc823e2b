"""Locus plots of the evidence behind edges."""

from typing import Any

import polars as pl

from cisgraph.reporting.cards import Card, figure, first_of, message
from cisgraph.reporting.figures.locus import Feature, Site, Track, aligned_loci, locus, window
from cisgraph.reporting.numbers import bases
from cisgraph.service.lookup.names import Span
from cisgraph.service.pages.frame import Visit

MOST_TRACKS = 20
_MOST_REGIONS, _MOST_NEIGHBOURS = 1500, 200
_NO_REGIONS = "No region lies behind these edges: they rest on Findr's anchors alone."


def _placed(visit: Visit, evidence: pl.DataFrame) -> pl.DataFrame:
    """Evidence with each region's chrom and middle, and the nearest locus of its gene on that chromosome."""
    study = visit.view.study
    rows = evidence.drop_nulls("region_row").unique(["tf", "gene", "region", "sign"], maintain_order=True)
    regions = study.table("regions")[rows["region_row"]]
    rows = rows.with_columns(chrom=regions["chrom"], middle=(regions["start"] + regions["end"]) // 2)
    rows = rows.join(study.table("loci").rename({"gene": "gene_row"}), on=["gene_row", "chrom"])
    nearest_first = rows.sort((pl.col("middle") - pl.col("tss")).abs(), "region")
    return nearest_first.unique(["tf", "gene", "region", "sign"], keep="first", maintain_order=True)


def _site(visit: Visit, row: dict[str, Any], position: float) -> Site:
    pattern = f", pattern {row['region_pattern']}" if row["region_pattern"] else ""
    tip = f"{row['region']}: {row['sign']}, {bases(row['tss_distance'])} from the TSS{pattern}"
    return Site(position, row["sign"], tip, visit.links.region(row["region"]))


def _in_order(edges: pl.DataFrame, placed: pl.DataFrame, column: str) -> list[str]:
    """The names in a column of the edges, best first, that have a placed region."""
    return edges[column].filter(edges[column].is_in(placed[column].implode())).to_list()


def gene_locus(visit: Visit, gene: str, row: int, edges: pl.DataFrame, evidence: pl.DataFrame) -> Card:
    """The regions through which the best of `edges` reach one gene."""
    title, loci = f"Regions around {gene}", visit.view.study.table("loci").filter(gene=row)
    if loci.is_empty():
        return message(title, "The study has no coordinates for this gene.", wide=True)
    placed = _placed(visit, evidence)
    if len(edges) and placed.is_empty():
        return message(title, _NO_REGIONS, wide=True)
    if len(placed):
        loci = placed.filter(pl.col("tss") == pl.col("tss").mode().min())
    own = loci.row(0, named=True)
    placed = placed.filter(chrom=own["chrom"], tss=own["tss"])
    tfs = _in_order(edges, placed, "tf")
    tracks = [
        Track(
            tf,
            [_site(visit, each, each["middle"]) for each in placed.filter(tf=tf).to_dicts()],
            visit.links.edge(tf, gene),
        )
        for tf in tfs[:MOST_TRACKS]
    ]
    feature = Feature(gene, own["start"], own["end"], own["strand"])
    shown = Span(own["chrom"], *window(feature, tracks))
    drawing = locus(
        own["chrom"], feature, own["tss"], _genes_in(visit, shown, row), _regions_in(visit, shown), tracks
    )
    caption = first_of(len(tracks), len(tfs), "regulators with regions")
    if tracks:
        caption += "Each mark is a region that the TF binds and that supports its edge. "
    if (elsewhere := visit.view.study.table("loci").filter(gene=row).height - 1) > 0:
        caption += f"The gene has {elsewhere} more {'locus' if elsewhere == 1 else 'loci'}, not drawn. "
    return figure(title, drawing, caption + "The dashed line is the gene's start.", wide=True)


def _genes_in(visit: Visit, span: Span, but: int) -> list[Feature]:
    study = visit.view.study
    loci = study.table("loci").filter(span.overlapped(), pl.col("gene") != but).head(_MOST_NEIGHBOURS)
    named = loci.select(study.table("genes")["name"].gather(loci["gene"]), "start", "end", "strand")
    return [
        Feature(name, start, end, strand, visit.links.gene(name)) for name, start, end, strand in named.rows()
    ]


def _regions_in(visit: Visit, span: Span) -> list[Feature]:
    regions = visit.view.study.table("regions").filter(span.overlapped())
    spaced = regions.gather_every(len(regions) // _MOST_REGIONS + 1)
    return [Feature(*row) for row in spaced.select("name", "start", "end").rows()]


def target_loci(visit: Visit, tf: str, edges: pl.DataFrame, evidence: pl.DataFrame) -> Card:
    """The regions through which one TF reaches its best targets."""
    title = "Regions behind the best targets"
    best = edges.filter("binding_support").head(MOST_TRACKS)
    placed = _placed(visit, evidence.filter(pl.col("gene_row").is_in(best["gene_row"].implode())))
    if placed.is_empty():
        return message(title, _NO_REGIONS, wide=True)
    downstream = pl.when(pl.col("strand") == "-").then(-1).otherwise(1)
    placed = placed.with_columns(offset=(pl.col("middle") - pl.col("tss")) * downstream)
    tracks = [
        Track(
            gene,
            [_site(visit, each, each["offset"]) for each in placed.filter(gene=gene).to_dicts()],
            visit.links.edge(tf, gene),
        )
        for gene in _in_order(best, placed, "gene")
    ]
    caption = (
        first_of(len(tracks), len(edges), "targets")
        + f"Each mark is a region that {tf} binds and that supports the edge."
    )
    return figure(title, aligned_loci(tracks), caption, wide=True)
