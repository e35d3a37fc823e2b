"""Why a pair is an edge, or which step removed a pair or a TF."""

from cisgraph.analysis.explain.explanation import Explanation
from cisgraph.analysis.explain.tracing import explain

__all__ = ["Explanation", "explain"]
