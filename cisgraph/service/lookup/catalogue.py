"""A run's genes, regions and patterns, each as one table."""

import numpy as np
import polars as pl

from cisgraph.service.lookup.indexes import kept
from cisgraph.workspace.stored_run import StoredRun
from cisgraph.workspace.stored_study import StoredStudy


@kept
def all_genes(run: StoredRun, study: StoredStudy) -> pl.DataFrame:
    """One row per gene of the study, with its first locus and its numbers of edges."""
    genes, edges = study.table("genes").with_row_index("gene_row"), run.table("edges")
    loci = study.table("loci").unique("gene", keep="first").rename({"gene": "gene_row"})
    return genes.join(loci, on="gene_row", how="left", maintain_order="left").with_columns(
        pattern=_patterns(run, "gene_patterns"),
        targets=_counts(edges["tf_row"], len(genes)),
        regulators=_counts(edges["gene_row"], len(genes)),
    )


@kept
def all_regions(run: StoredRun, study: StoredStudy) -> pl.DataFrame:
    """One row per region of the study, with the number of evidence rows that name it."""
    regions = study.table("regions").with_row_index("region_row")
    used = run.scan("evidence").select("region_row").collect().to_series()
    return regions.with_columns(
        pattern=_patterns(run, "region_patterns"), evidence=_counts(used, len(regions))
    )


@kept
def all_patterns(run: StoredRun, study: StoredStudy) -> pl.DataFrame:
    """One row per pattern of a gene or region, those with most genes first."""
    genes = all_genes(run, study).group_by("pattern")
    of_genes = genes.agg(genes=pl.len(), tfs=(pl.col("targets") > 0).sum(), edges=pl.sum("regulators"))
    of_regions = all_regions(run, study).group_by("pattern").agg(regions=pl.len())
    both = of_genes.join(of_regions, on="pattern", how="full", coalesce=True).drop_nulls("pattern")
    live = both.filter(~pl.col("pattern").str.starts_with("0")).fill_null(0)
    return live.sort("genes", "pattern", descending=[True, False])


def _patterns(run: StoredRun, table: str) -> pl.Series | pl.Expr:
    return run.table(table)["pattern"] if run.has(table) else pl.lit(None, pl.String)


def _counts(rows: pl.Series, length: int) -> pl.Series:
    return pl.Series(np.bincount(rows.drop_nulls().to_numpy(), minlength=length), dtype=pl.UInt32)
