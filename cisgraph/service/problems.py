"""Every error as `application/problem+json` (RFC 9457)."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from cisgraph.errors import BusyError, CisgraphError, NotFoundError, QueryError, WorkspaceError

MEDIA_TYPE = "application/problem+json"
_MOST_DETAIL = 2000
_STATUS = {NotFoundError: 404, BusyError: 409, WorkspaceError: 409, QueryError: 400, CisgraphError: 422}

_SCHEMA = {
    "title": "Problem",
    "type": "object",
    "required": ["type", "title", "status", "detail"],
    "properties": {
        "type": {"type": "string"},
        "title": {"type": "string"},
        "status": {"type": "integer"},
        "detail": {"type": "string"},
    },
}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"description": text, "content": {MEDIA_TYPE: {"schema": _SCHEMA}}}
    for status, text in {"4XX": "The request cannot be answered.", "503": "The server is full."}.items()
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    shown = detail if len(detail) <= _MOST_DETAIL else detail[:_MOST_DETAIL] + "..."
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": shown}
    return Response(json.dumps(body), status, headers, MEDIA_TYPE)


def status_of(error: CisgraphError) -> int:
    return next(_STATUS[kind] for kind in type(error).__mro__ if kind in _STATUS)


def without_paths(message: str, workspace: object) -> str:
    """A message that does not tell where on the server the workspace lies."""
    return message.replace(str(workspace), "the workspace")


def answer_errors(app: FastAPI) -> None:
    @app.exception_handler(CisgraphError)
    async def _mistake(_: Request, error: CisgraphError) -> Response:
        return problem(status_of(error), without_paths(str(error), app.state.views.root))

    @app.exception_handler(HTTPException)
    async def _refusal(_: Request, error: HTTPException) -> Response:
        return problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def _invalid(_: Request, error: RequestValidationError) -> Response:
        causes = (
            f"{'.'.join(map(str, each['loc'][1:] or each['loc']))}: {each['msg']}." for each in error.errors()
        )
        return problem(422, " ".join(causes))

    @app.exception_handler(UnicodeEncodeError)
    async def _half_a_character(_: Request, error: UnicodeEncodeError) -> Response:
        return problem(400, f"The request holds text that is not Unicode: {error.reason}.")

    @app.exception_handler(Exception)
    async def _fault(_: Request, error: Exception) -> Response:
        return problem(500, "The server failed. Its log has the cause.")
