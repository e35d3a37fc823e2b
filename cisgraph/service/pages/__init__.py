"""The explorer: pages for a biologist who knows no SPARQL."""

from importlib import import_module

from fastapi import APIRouter

_WITH_ROUTES = (
    "assets", "overview", "genes", "regions", "patterns", "edges", "explain", "regulators", "target_sets",
    "compare", "evaluation", "query", "download",
)  # fmt: skip

router = APIRouter()
for _name in _WITH_ROUTES:
    router.include_router(import_module(f"{__name__}.{_name}").router)
