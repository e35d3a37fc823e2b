"""Put the application together."""

import asyncio
import pkgutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline

from cisgraph.service import problems, routes
from cisgraph.service.guard import Guard
from cisgraph.service.jobs import Jobs
from cisgraph.service.options import Options
from cisgraph.service.representations import PagesAsRdf
from cisgraph.service.sparql import endpoint
from cisgraph.service.sparql.pool import Pool
from cisgraph.service.views import Views
from cisgraph.version import __version__

_TIDY_SECONDS = 1


def create_app(workspace: str | Path, options: Options | None = None) -> FastAPI:
    options = options or Options()
    app = FastAPIOffline(
        title="cisgraph",
        version=__version__,
        summary="A study's signed TF-gene networks. SPARQL is at /sparql.",
        static_url="/docs/static",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=_lifespan,
    )
    app.state.options, app.state.views = options, Views(workspace)
    app.state.pool, app.state.jobs = Pool(options), Jobs(app.state.views, options)
    problems.answer_errors(app)
    app.include_router(endpoint.router, responses=problems.DOCUMENTED)
    for module in pkgutil.iter_modules(routes.__path__):
        router = import_module(f"{routes.__name__}.{module.name}").router
        app.include_router(router, prefix="/api", responses=problems.DOCUMENTED)
    if (pages := find_spec("cisgraph.service.pages")) and hasattr(
        found := import_module(pages.name), "router"
    ):
        app.include_router(found.router, include_in_schema=False)
    app.add_middleware(PagesAsRdf)
    if options.allow_origin:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=[origin.rstrip("/") for origin in options.allow_origin],
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["Authorization"],
            expose_headers=["Link", "Location", "Retry-After", "X-Total-Count"],
        )
    app.add_middleware(Guard, options=options)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    tidying = asyncio.create_task(_keep_tidy(app))
    try:
        yield
    finally:
        tidying.cancel()
        await asyncio.wait([tidying])
        await app.state.jobs.close()
        await app.state.pool.close()
        app.state.views.current.close()


async def _keep_tidy(app: FastAPI) -> None:
    while True:
        await app.state.pool.keep_only(str(app.state.views.current.store_path))
        await asyncio.sleep(_TIDY_SECONDS)
        await app.state.views.tidy()
