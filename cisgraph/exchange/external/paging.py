"""The whole answer to a query, from a server that may cut its answers short without saying so."""

import re
from collections.abc import Sequence

import polars as pl

from cisgraph.errors import QueryError
from cisgraph.exchange.external.endpoint import Endpoint, EndpointError
from cisgraph.ontology.terms import PREFIXES
from cisgraph.queries.keywords import check_size, syntax_error, uses

PAGE_ROWS = 1_000_000
_PROLOGUE = re.compile(r"(?:\s++|#[^\r\n]*+|(?:BASE|PREFIX\s+[^\s:]*+:)\s*<[^<>]*+>)*+", re.IGNORECASE)


def check_query(query: str) -> tuple[str, str]:
    """A query's prologue, with the usual prefixes, and the SELECT that follows, fit to be a subquery."""
    check_size(query)
    if error := syntax_error(query):
        raise QueryError(f"The candidate query is not valid SPARQL: {error}")
    prologue = _PROLOGUE.match(query)[0]  # type: ignore[index]
    select = query[len(prologue) :]
    if select[:6].upper() != "SELECT":
        raise QueryError("The candidate query must be a SELECT query.")
    if uses("FROM", query):
        raise QueryError("At an endpoint a candidate query has no FROM: name further graphs with with_graph.")
    usual = "".join(f"PREFIX {name}: <{iri}>\n" for name, iri in PREFIXES.items())
    return usual + prologue, select


def whole_answer(
    endpoint: Endpoint, query: str, graphs: Sequence[str], wanted: Sequence[str]
) -> pl.DataFrame:
    """The distinct rows of those `wanted` variables that the query selects, as many as the server counts.

    Sorting is slow, so pages are first asked for in the server's own order, which is usually steady.
    """
    prologue, select = check_query(query)
    first = endpoint.select(f"{prologue}\nSELECT * WHERE {{ {{ {select}\n}} }} LIMIT 1", graphs)
    columns = [name for name in wanted if name in first.columns]
    if not columns:
        return first
    variables = " ".join(f"?{name}" for name in columns)
    distinct = f"SELECT DISTINCT {variables} WHERE {{ {{ {select}\n}} }}"
    total = endpoint.count(f"{{ {distinct} }}", graphs, prologue)
    # Virtuoso sorts only 10,000 rows for a query with OFFSET, but any number for its subquery.
    for source in (distinct, f"SELECT {variables} WHERE {{ {{ {distinct} ORDER BY {variables} }} }}"):
        pages, offset = [first.select(columns).clear()], 0
        while offset < total:
            page = endpoint.select(f"{prologue}\n{source} LIMIT {PAGE_ROWS} OFFSET {offset}", graphs)
            if page.is_empty():
                break
            pages.append(page.select(columns))
            offset += len(page)
        if len(rows := pl.concat(pages).unique()) == total:
            return rows
    raise EndpointError(
        f"{endpoint.address} counts {total:,} rows in an answer but gave {len(rows):,}. "
        "Raise its limit on answers, or try again if its data was changing."
    )
