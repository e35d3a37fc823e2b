"""Genes' ids in public databases, as Biolink abbreviates and expands them."""

import polars as pl

_DATABASES = {
    "ENSEMBL": r"^(ENS[A-Z]*G\d+)",
    "NCBIGene": r"^(?:NCBIGene:|GeneID:)?(\d+)$",
    "HGNC": r"^HGNC:(\d+)$",
    "MGI": r"^MGI:(\d+)$",
    "FB": r"^(FBgn\d+)$",
    "WB": r"^(WBGene\d+)$",
    "ZFIN": r"^(ZDB-GENE-\d+-\d+)$",
}


def curie() -> pl.Expr:
    """Such as ENSEMBL:ENSG00000102145, from the column gene_id; null where that names no known database."""
    return pl.coalesce(name + ":" + local for name, local in _local_ids().items())


def cross_reference() -> pl.Expr:
    """The IRI that `curie` stands for."""
    return pl.coalesce(
        f"http://identifiers.org/{name.lower()}/" + local for name, local in _local_ids().items()
    )


def _local_ids() -> dict[str, pl.Expr]:
    return {name: pl.col("gene_id").cast(pl.String).str.extract(form) for name, form in _DATABASES.items()}
