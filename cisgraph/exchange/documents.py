"""N-Triples documents, as a workspace's parts keep them, and as tables of terms."""

import io
from collections.abc import Iterable, Iterator

import polars as pl
import pyarrow as pa

from cisgraph.ontology.terms import expand
from cisgraph.workspace.layout import Part
from cisgraph.workspace.stores import triple_files
from cisgraph.workspace.view import Contents


def parts_of(contents: Contents, run: str | None) -> list[Part]:
    """The parts of a run's graph or, for None, of the default graph."""
    return [part for part in contents.parts if part.run == run]


def documents(contents: Contents, parts: Iterable[Part]) -> Iterator[bytes]:
    for part in parts:
        for file in triple_files(contents.folder(part)):
            with pa.input_stream(file) as stream:
                if document := stream.read():
                    yield document


def as_table(document: bytes) -> pl.DataFrame:
    """Columns s, p and o of N-Triples terms, from lines whose terms are one space apart."""
    lines = pl.read_lines(io.BytesIO(document), name="line") if document else pl.DataFrame({"line": [""]})[:0]
    terms = pl.col("line").str.strip_suffix(" .").str.splitn(" ", 3).struct.rename_fields(["s", "p", "o"])
    return lines.select(terms.struct.unnest())


def as_document(triples: pl.DataFrame) -> bytes:
    document = io.BytesIO()
    lines = triples.select("s", "p", "o", end=pl.lit("."))
    lines.write_csv(document, separator=" ", include_header=False, quote_style="never")
    return document.getvalue()


def written(name: str) -> str:
    """A prefixed name as it stands in such a table."""
    return f"<{expand(name)}>"
