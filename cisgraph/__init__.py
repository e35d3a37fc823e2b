"""Signed TF-gene networks from expression, enhancer activity and binding sites, as a knowledge graph."""

from importlib import import_module
from typing import Any

from cisgraph.errors import CisgraphError
from cisgraph.version import __version__

# Each name's module is imported on first use, so that the command line starts quickly.
_HOMES = {
    "run": "api.run",
    "Result": "api.result",
    "open": "api.workspace",
    "Workspace": "api.workspace",
    "findr": "inference.findr",
    "evaluate": "api.evaluate",
    "circuits": "api.circuits",
    "regulators": "api.regulators",
    "enrich": "api.enrich",
    "cluster": "api.cluster",
    "consensus": "api.consensus",
    "explain": "api.explain",
    "compare": "api.compare",
    "active": "api.active",
    "report": "api.report",
    "export": "api.export",
    "to_rdflib": "api.export",
    "import_file": "api.imports",
    "imports": "api.imports",
    "remove_import": "api.imports",
    "validate": "api.validate",
    "publish": "api.publish",
}
__all__ = ["CisgraphError", "__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cisgraph' has no attribute {name!r}")
    return getattr(import_module(f"cisgraph.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
