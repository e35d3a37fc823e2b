"""Tables as N-Triples, written a column at a time."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from cisgraph.ontology.terms import Iris, escape, expand


@dataclass(frozen=True)
class Block:
    """For each row of `table`, a triple of `subject` and each property whose object is not null.

    The expressions give terms as N-Triples text; properties are prefixed names.
    """

    table: pl.DataFrame
    subject: pl.Expr
    properties: Mapping[str, pl.Expr]

    def __len__(self) -> int:
        """The most triples that it can give."""
        return len(self.table) * len(self.properties)

    def rows(self, start: int, count: int) -> "Block":
        return Block(self.table.slice(start, count), self.subject, self.properties)


def render(blocks: Sequence[Block]) -> bytes:
    """The N-Triples document of some blocks."""
    document = io.BytesIO()
    for block in blocks:
        table = block.table.with_columns(_subject=block.subject)
        for name, value in block.properties.items():
            lines = table.select("_subject", _p=term(name), _object=value, _end=pl.lit(".")).drop_nulls()
            lines.write_csv(document, separator=" ", include_header=False, quote_style="never")
    return document.getvalue()


def batches(blocks: Sequence[Block], size: int) -> Iterator[list[Block]]:
    """Regroup blocks into batches of about `size` triples."""
    batch: list[Block] = []
    room = size
    for block in blocks:
        start = 0
        while start < len(block.table):
            piece = block.rows(start, -(-room // len(block.properties)))
            batch.append(piece)
            start += len(piece.table)
            room -= len(piece)
            if room <= 0:
                yield batch
                batch, room = [], size
    if batch:
        yield batch


def escaped(names: pl.Series) -> pl.Series:
    """`escape` for a column, visiting only the names that it changes."""
    unusual = names.filter(names.str.contains(r"[^A-Za-z0-9_.~:-]")).unique()
    return names.replace(unusual, [escape(name) for name in unusual]) if len(unusual) else names


def iri_column(iris: Iris, kind: str, names: pl.Series) -> pl.Series:
    """`Iris.of` for a column."""
    return iris.prefix(kind) + escaped(names)


def term(name: str) -> pl.Expr:
    """A vocabulary term, by prefixed name."""
    return node(pl.lit(expand(name)))


def node(*parts: str | pl.Expr) -> pl.Expr:
    """An IRI made of fixed text and of expressions that are already escaped."""
    return pl.concat_str(pl.lit(part) if isinstance(part, str) else part for part in ("<", *parts, ">"))


def row_node(iri_of_row: pl.Series, column: str) -> pl.Expr:
    """The IRI of the row that `column` numbers."""
    return pl.lit("<" + iri_of_row + ">").gather(pl.col(column))


def text(column: str) -> pl.Expr:
    """A string literal."""
    special = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"}
    return pl.concat_str(pl.lit('"'), pl.col(column).cast(pl.String).str.replace_many(special), pl.lit('"'))


def typed(value: str | pl.Expr, datatype: str) -> pl.Expr:
    """A literal of an XML Schema type such as integer, double or boolean."""
    column = pl.col(value) if isinstance(value, str) else value
    suffix = f'"^^<{expand("xsd:" + datatype)}>'
    return pl.concat_str(pl.lit('"'), column.cast(pl.String), pl.lit(suffix))
