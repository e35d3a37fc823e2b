"""A page of edges as RDF, with the same triples as the store has for them."""

from collections.abc import Iterator
from typing import IO

import polars as pl
import pyoxigraph as ox

from cisgraph.ontology.entities import Entities
from cisgraph.ontology.run_graph import edge_blocks
from cisgraph.ontology.terms import PREFIXES
from cisgraph.ontology.triples import Block, iri_column, render, row_node, text
from cisgraph.workspace.view import View

_EDGES_AT_ONCE = 10_000


def write_edges(view: View, run: str | None, edges: pl.DataFrame, media_type: str, output: IO[bytes]) -> None:
    """Each edge, and the names of its TF and gene."""
    names, unused = view.study.table("genes")["name"], pl.Series(dtype=pl.String)
    entities = Entities(view.iris, iri_column(view.iris, "gene", names), unused, unused)
    rows = pl.concat([edges["tf_row"], edges["gene_row"]]).unique().sort()
    named = pl.DataFrame({"row": rows, "name": names.gather(rows)})

    def triples() -> Iterator[ox.Quad]:
        yield from _parsed([Block(named, row_node(entities.genes, "row"), {"rdfs:label": text("name")})])
        for some in edges.iter_slices(_EDGES_AT_ONCE):
            yield from _parsed(edge_blocks(some, entities, view.run(run).name))

    ox.serialize(triples(), output, ox.RdfFormat.from_media_type(media_type), prefixes=PREFIXES)


def _parsed(blocks: list[Block]) -> Iterator[ox.Quad]:
    """Sorted, so that a subject's triples come together."""
    return ox.parse(b"\n".join(sorted(render(blocks).splitlines())), ox.RdfFormat.N_TRIPLES)
