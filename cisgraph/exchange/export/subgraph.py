"""The stored triples that concern some edges."""

import polars as pl

from cisgraph.exchange.documents import as_document, as_table, written
from cisgraph.exchange.export.selection import Selection
from cisgraph.ontology.terms import DIRECT
from cisgraph.ontology.triples import escaped, iri_column

_KINDS = ("gene", "region", "erna")


class Subgraph:
    """Drops every triple that names another edge, or a gene, region or eRNA that no kept edge rests on."""

    def __init__(self, selection: Selection) -> None:
        view, edges = selection.view, selection.edges
        evidence = selection.rows_of("evidence")
        regions, anchors = evidence["region_row"].drop_nulls(), evidence["anchor_row"].drop_nulls()
        if view.study.has("ernas"):
            ernas, anchors = anchors, view.study.table("ernas")["region"][anchors]
        else:
            ernas = anchors.clear()
        self.rows = {
            "gene": selection.genes["row"],
            "region": pl.concat([regions, anchors]).unique().sort(),
            "erna": ernas.unique().sort(),
        }
        """The kept rows of the study's genes, regions and eRNAs."""
        self._base = "<" + view.iris.base
        kept = [
            iri_column(view.iris, kind, view.study.table(f"{kind}s")["name"][rows])
            for kind, rows in self.rows.items()
            if len(rows)
        ]
        pairs = escaped(edges["tf"]) + "/" + escaped(edges["gene"])
        kept.append(view.iris.of("run", selection.run.name, "edge") + "/" + pairs)
        self._kept = pl.concat(kept).str.strip_prefix(view.iris.base).implode()
        self._pairs = pairs.implode()

    def narrow(self, document: bytes) -> bytes:
        def name(column: str) -> pl.Expr:
            return pl.col(column).str.strip_prefix(self._base + "gene/").str.strip_suffix(">")

        is_direct = pl.col("p").is_in([written(each) for each in DIRECT.values()])
        triples = as_table(document, self._is_kept("line")).filter(self._is_kept("o"))
        near = pl.col("s").str.extract(r"/near/((?:region|erna)/[^/>]+)>$")
        return as_document(
            triples.filter(
                ~is_direct | (name("s") + "/" + name("o")).is_in(self._pairs),
                near.is_in(self._kept).fill_null(True),
            )
        )

    def _is_kept(self, column: str) -> pl.Expr:
        """A locus goes with its gene, and Findr's tests go with their edge."""
        local = pl.col(column).str.strip_prefix(self._base)
        owner = local.str.extract(rf"^(?:(?:{'|'.join(_KINDS)})|run/[^/]+/edge/[^/>]+)/[^/>]+", 0)
        return owner.is_in(self._kept).fill_null(True)
