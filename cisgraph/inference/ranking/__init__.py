"""Order the edges of a network, and say how far each can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cisgraph.inference.ranking.formula import FORMULA, MEANINGS, PARTS

if TYPE_CHECKING:
    from cisgraph.inference.ranking.ranked import Ranking, rank

__all__ = ["FORMULA", "MEANINGS", "PARTS", "Ranking", "rank"]


def __getattr__(name: str) -> Any:
    """Pages that only show the formula must not wait for the compiled loops."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.ranked"), name)
