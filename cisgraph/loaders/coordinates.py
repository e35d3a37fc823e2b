"""Chromosome names, region ids and coordinate columns. All results are 0-based and half-open."""

import polars as pl

from cisgraph.loaders.tables import Table

CHROM = ("chrom", "chr", "chromosome", "seqnames", "seqname", "seqid", "chromosome_name",
         "chromosome/scaffold name", "contig")  # fmt: skip
START = ("start", "chromStart", "start_position", "gene start (bp)", "gene_start", "txStart", "begin")
END = ("end", "chromEnd", "end_position", "gene end (bp)", "gene_end", "txEnd", "stop")
REGION = ("region", "region_id", "peak", "peak_id", "interval", "locus", "enhancer", "erna")
MOST_POSITION = 2**40

_POSITION = r"^-?\d[\d\s,.]*(?:[eE]\+?\d+)?$"
_REGION_ID = r"^(.+?)[:_\-\s]\s*(\d[\d,]*)(?:\.\.|[:_\-–\s])(\d[\d,]*)(?:[,:_][+\-.*]|\([+\-.]\))?$"


def standard_chroms(names: pl.Series) -> pl.Series:
    """One spelling for each chromosome: `1` and `Chr1` are chr1, `MT` is chrM. Scaffolds keep their names."""
    distinct = names.drop_nulls().unique(maintain_order=True)
    bare = distinct.str.replace(r"^(?i)chr", "")
    upper = bare.str.to_uppercase().replace({"MT": "M", "MTDNA": "M", "MITO": "M"})
    is_chromosome = upper.str.contains(r"^(?:\d{1,3}[A-Z]?|[XYZWMC]|[IVX]+)$")
    standard = ("chr" + upper).zip_with(is_chromosome, distinct)
    return names if standard.equals(distinct) else names.replace(distinct, standard)


def region_names(places: pl.DataFrame) -> pl.Series:
    """`chrom:start-end` for each row."""
    return places.select(name=pl.format("{}:{}-{}", "chrom", "start", "end")).to_series()


def parse_region_ids(ids: pl.Series) -> pl.DataFrame:
    """chrom, start and end of ids such as chr1:10-20, chr1-10-20 or chr1_10_20; null for other text."""
    usual = ids.str.split_exact(":", 1).struct.unnest()
    span = usual.to_series(1).str.splitn("-", 2).struct.unnest().cast(pl.Int64, strict=False)
    chrom, start, end = usual.to_series(0), span.to_series(0), span.to_series(1)
    if start.has_nulls() or end.has_nulls() or ids.str.count_matches(":", literal=True).gt(1).any():
        chrom, *ends = ids.str.extract_groups(_REGION_ID).struct.unnest().get_columns()
        start, end = (text.str.replace_all(",", "").cast(pl.Int64, strict=False) for text in ends)
    return pl.DataFrame({"chrom": standard_chroms(chrom), "start": start, "end": end})


def coordinate_columns(table: Table) -> tuple[str, str, str] | None:
    """The chromosome, start and end columns: by name, or the first three of a BED file."""
    if not table.has_header:
        if len(table.columns) < 3 or not len(table):
            return None
        chrom, start, end = table.columns[:3]
        top = table.frame.head(50)
        is_bed = all(
            2 * top[column].cast(pl.String).str.contains(_POSITION).sum() > len(top)
            for column in (start, end)
        )
        return (chrom, start, end) if is_bed else None
    found = table.find(*CHROM), table.find(*START), table.find(*END)
    return (found[0], found[1], found[2]) if found[0] and found[1] and found[2] else None


def read_intervals(
    table: Table, columns: tuple[str, str, str] | None = None, *, one_based: bool = False
) -> pl.DataFrame:
    """Validated chrom, start and end of every row."""
    chrom, start, end = (
        columns
        or coordinate_columns(table)
        or (table.require(*CHROM), table.require(*START), table.require(*END))
    )
    places = pl.DataFrame(
        {
            "chrom": standard_chroms(table.text(chrom, required=True)),
            "start": table.integers(start),
            "end": table.integers(end),
        }
    )
    return _validated(table, places, one_based)


def read_region_ids(table: Table, column: str, *, one_based: bool = False) -> pl.DataFrame:
    """Validated chrom, start and end from a column of region ids."""
    ids = table.text(column, required=True)
    places = parse_region_ids(ids)
    unread = places["start"].is_null() | places["end"].is_null()
    table.refuse(unread, "{} is not a region such as chr1:100-200.", ids)
    return _validated(table, places, one_based)


def _validated(table: Table, places: pl.DataFrame, one_based: bool) -> pl.DataFrame:
    start, end = places["start"], places["end"]
    table.refuse(start < int(one_based), f"The start, {{}}, is below {int(one_based)}.", start)
    table.refuse(end < start, "The end, {}, lies before the start.", end)
    table.refuse(end > MOST_POSITION, "The end, {}, lies beyond any chromosome.", end)
    return places.with_columns(start - int(one_based))
