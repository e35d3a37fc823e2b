"""Order the edges of a network, and say how far each can be trusted."""

from cisgraph.inference.ranking.formula import FORMULA, MEANINGS, PARTS
from cisgraph.inference.ranking.ranked import Ranking, rank

__all__ = ["FORMULA", "MEANINGS", "PARTS", "Ranking", "rank"]
