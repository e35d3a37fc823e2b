"""One thing as JSON, as RDF or as its page, by content negotiation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import pyoxigraph as ox
from fastapi import Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from pydantic_core import to_json
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from cisgraph.queries.parameters import bind
from cisgraph.service.negotiation import HTML, JSON, RDF, preferred
from cisgraph.service.schemas import Row
from cisgraph.service.sparql.answering import answer, task_for
from cisgraph.service.tables import media_type
from cisgraph.workspace.view import View

Facts = dict[str, Any]
_DESCRIBE = (Path(__file__).with_name("sparql") / "describe.rq").read_text(encoding="utf-8")
_VARY = {"Vary": "Accept"}
_API_PATHS = {"gene": "/api/genes", "region": "/api/regions", "pattern": "/api/patterns", "edge": "/api/edge"}
"""Where the API has what each kind of page shows."""


def entity_of(model: type[Row]) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that answers with one thing."""
    return {
        200: {"model": model, "content": {each: {} for each in RDF.values()}},
        303: {"description": "To its page, for a client that prefers HTML."},
    }


def as_json(facts: Facts) -> Response:
    return Response(to_json(facts, inf_nan_mode="null"), headers=_VARY, media_type=JSON)


@dataclass(frozen=True)
class Representation:
    request: Request
    media_type: str

    async def __call__(
        self,
        view: View,
        run: str | None,
        find: Callable[[], Facts],
        page: Callable[[Facts], str] | None = None,
    ) -> Response:
        """`find` gives the thing's facts, its `iri` among them; `page` gives the address of its page."""
        facts = await run_in_threadpool(find)
        if self.media_type in RDF.values():
            task = task_for(bind(_DESCRIBE, {"thing": ox.NamedNode(facts["iri"])}), view, run)
            return await answer(self.request, replace(task, rdf_type=self.media_type))
        if self.media_type == HTML and page is not None:
            return RedirectResponse(page(facts), 303, _VARY)
        return as_json(facts)


async def _representation(
    request: Request,
    format: Annotated[
        Literal["json", "turtle", "ntriples", "jsonld", "rdfxml"] | None,
        Query(description="Overrules Accept."),
    ] = None,
) -> Representation:
    return Representation(request, media_type(request, format, (JSON, *RDF.values(), HTML)))


Represent = Annotated[Representation, Depends(_representation)]


class PagesAsRdf:
    """Hands a request for a thing's page to the API, if the client prefers RDF or JSON."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        kind, slash, name = scope.get("path", "")[1:].partition("/")
        if kind in _API_PATHS:
            wanted = preferred(Headers(scope=scope).get("accept"), (HTML, *RDF.values(), JSON))
            if wanted not in (HTML, None):
                scope = {**scope, "path": _API_PATHS[kind] + slash + name, "raw_path": None}
        await self._app(scope, receive, send)
