"""A workspace as RDF, streamed from the N-Triples that its parts keep."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import IO

import polars as pl
import pyoxigraph as ox

from cisgraph import progress
from cisgraph.errors import SettingsError
from cisgraph.exchange.documents import as_document, as_table, documents, parts_of
from cisgraph.exchange.export import annotations
from cisgraph.exchange.export.selection import Selection
from cisgraph.exchange.export.subgraph import Subgraph
from cisgraph.exchange.formats import FORMATS
from cisgraph.ontology.terms import PREFIXES
from cisgraph.ontology.triples import batches, render
from cisgraph.workspace.view import View

_TRIPLES_AT_ONCE = 200_000
Piece = tuple[bytes, str | None]
"""An N-Triples document and its graph's IRI, which is None for the default graph."""


def write_rdf(selection: Selection, format_name: str, output: IO[bytes], *, lean: bool = False) -> None:
    about = FORMATS[format_name]
    parts = pieces(selection, named=about.has_graphs, lean=lean)
    if format_name in ("ntriples", "nquads"):
        for document, graph in parts:
            output.write(_in_graph(document, graph))
        return
    quads = chain.from_iterable(
        ox.parse(_in_graph(_by_subject(document), graph), ox.RdfFormat.N_QUADS, lenient=True)
        for document, graph in parts
    )
    ox.serialize(quads, output, ox.RdfFormat.from_media_type(about.media_type), prefixes=PREFIXES)


def pieces(selection: Selection, *, named: bool = False, lean: bool = False) -> Iterator[Piece]:
    """The default graph holds what a query of the workspace sees: the study and one run.

    With `named`, runs also come in their own graphs: all of them, unless one was named or filtered.
    """
    view = selection.view
    subgraph = Subgraph(selection) if selection.is_filtered else None
    shown = [selection.run.name] if view.run_names else []
    runs = view.run_names if named and not selection.names_run and subgraph is None else shown
    expected = sum(part.triples for part in view.parts if part.run is None or part.run in runs)
    triples = 0
    with progress.step("Exporting the stored triples", expected) as advance:
        for run in (None, *runs):
            for document in _stored(view, run, subgraph, advance):
                if run is None or run in shown:
                    triples += document.count(b"\n")
                    yield document, None
                if named and run is not None:
                    yield document, view.iris.of("run", run)
    if lean:
        return
    blocks = annotations.annotation_blocks(view, None if subgraph is None else subgraph.rows)
    with progress.step("Exporting locations", sum(map(len, blocks))) as advance:
        for document in chain([annotations.vocabulary()], map(render, batches(blocks, _TRIPLES_AT_ONCE))):
            triples += (count := document.count(b"\n"))
            yield document, None
            advance(count)
    yield render(annotations.void_blocks(selection, runs, triples)), None


def _stored(
    view: View, run: str | None, subgraph: Subgraph | None, advance: Callable[[int], None]
) -> Iterator[bytes]:
    """An analysis describes a whole network, so it is no part of a filtered one."""
    parts = [part for part in parts_of(view, run) if subgraph is None or part.kind != "analysis"]
    for document in documents(view, parts):
        yield document if subgraph is None else subgraph.narrow(document)
        advance(document.count(b"\n"))


def _in_graph(document: bytes, graph: str | None) -> bytes:
    return document if graph is None else document.replace(b" .\n", f" <{graph}> .\n".encode())


def _by_subject(document: bytes) -> bytes:
    """Bring each subject's triples together, so that it is written once."""
    return as_document(as_table(document).sort("s", maintain_order=True))


def check_fits_xml(view: View) -> None:
    """RDF/XML has no way to write some properties and characters, which an import may hold."""
    unfit = ~pl.col("p").str.contains(r"[\pL_][\pL\d_.-]*>$") | pl.col("o").str.contains(
        r"(?:^|[^\\])(?:\\\\)*\\(?:[bf]|u00[01][0-9A-F]|uFFF[EF])"
    )
    for part in view.of_kind("import"):
        for document in documents(view, [part]):
            if len(found := as_table(document).filter(unfit)):
                raise SettingsError(
                    f"RDF/XML cannot hold this triple of the import {part.name!r}: "
                    f"{' '.join(found.row(0)):.300}. Choose another RDF format."
                )
