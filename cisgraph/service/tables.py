"""A table as a response: one page of it, as JSON or TSV."""

import io
import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel, ConfigDict

from cisgraph.service.negotiation import BY_NAME, JSON, TSV, preferred
from cisgraph.tsv import write_tsv

DEFAULT_ROWS, MOST_ROWS = 100, 1_000_000
Limit = Annotated[
    int | None,
    Query(ge=1, le=MOST_ROWS, description=f"Rows in the page. Default: {DEFAULT_ROWS} as JSON, else all."),
]
Offset = Annotated[int, Query(ge=0, le=2**31, description="Rows to skip.")]


class Row(BaseModel):
    """A row, with the columns of the matching table on disk."""

    model_config = ConfigDict(extra="allow")


class Page(BaseModel):
    """Some rows of a table."""

    model_config = ConfigDict(extra="allow")

    total: int
    offset: int
    limit: int
    next: str | None
    items: list[Row]


TABLE: dict[int | str, dict[str, Any]] = {200: {"model": Page, "content": {TSV: {}}}}
"""The `responses` of a route that answers with a table."""


class Paging:
    """The rows and the format that a request asks for."""

    def __init__(self, request: Request, media_type: str, limit: int | None, offset: int) -> None:
        self.request, self.media_type, self.offset = request, media_type, offset
        self.limit = limit or (DEFAULT_ROWS if media_type == JSON else None)

    def __call__(self, table: pl.DataFrame, name: str, about: Mapping[str, Any] | None = None) -> Response:
        """The wanted page of a whole table. `name` names the download; `about` adds keys to the JSON."""
        return self.respond(table.slice(self.offset, self.limit), len(table), name, about)

    def respond(
        self, page: pl.DataFrame, total: int, name: str, about: Mapping[str, Any] | None = None
    ) -> Response:
        """A page that has already been cut from a table of `total` rows."""
        page = page.drop([column for column in page.columns if column.endswith("_row")])
        headers, body = self.headers(total), io.BytesIO()
        if self.media_type == TSV:
            write_tsv(_flat(page), body)
            headers["Content-Disposition"] = f'attachment; filename="{name}.tsv"'
        else:
            facts = {"total": total, "offset": self.offset, "limit": self.limit, "next": self._next(total)}
            body.write(json.dumps({**facts, **(about or {})})[:-1].encode() + b', "items": ')
            page.write_json(body)
            body.write(b"}")
        return Response(body.getvalue(), headers=headers, media_type=self.media_type)

    def headers(self, total: int) -> dict[str, str]:
        link = {"Link": f'<{following}>; rel="next"'} if (following := self._next(total)) else {}
        return {"X-Total-Count": str(total), "Vary": "Accept", **link}

    def _next(self, total: int) -> str | None:
        if self.limit is None or self.offset + self.limit >= total:
            return None
        return str(self.request.url.include_query_params(offset=self.offset + self.limit))


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    """Lists as comma-separated text, which a TSV cell can hold."""
    lists = [name for name, kind in table.schema.items() if isinstance(kind, pl.List | pl.Array)]
    return table.with_columns(pl.col(lists).cast(pl.List(pl.String)).list.join(",")) if lists else table


def media_type(request: Request, format_name: str | None, offered: tuple[str, ...]) -> str:
    """The `format` parameter decides, then the Accept header, then the first offer."""
    if format_name is not None:
        return BY_NAME[format_name]
    return preferred(request.headers.get("accept"), offered) or offered[0]


async def _paging(
    request: Request,
    limit: Limit = None,
    offset: Offset = 0,
    format: Annotated[Literal["json", "tsv"] | None, Query(description="Overrules Accept.")] = None,
) -> Paging:
    return Paging(request, media_type(request, format, (JSON, TSV)), limit, offset)


AsTable = Annotated[Paging, Depends(_paging)]
"""Gives a route the parameters limit, offset and format, and the function that answers by them."""
