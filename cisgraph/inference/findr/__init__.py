"""Findr: causal tests of TF → gene, with an enhancer or genotype of the TF as the anchor.

`findr` works on matrices; `cisgraph.inference.findr.network` works on a study.
"""

from cisgraph.inference.findr.api import FindrResult, findr

__all__ = ["FindrResult", "findr"]
