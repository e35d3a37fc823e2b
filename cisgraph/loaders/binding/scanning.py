"""Motif matches in sequences, on both strands, found with lightmotif.

A word's score is its log2 odds against the sequences' own base composition. Weights are whole
hundredths of a bit, so sums, and the p-values of thresholds, are exact.
"""

import pickle
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cisgraph.errors import CisgraphError
from cisgraph.extras import optional_module
from cisgraph.loaders.binding import matching
from cisgraph.loaders.binding.motifs import BASES, Motif
from cisgraph.progress import step

PER_BIT = 100
PSEUDOCOUNT = 0.8
LOOSEST_PERFECT_MATCH = 5e-4
"""A motif whose best word is likelier than this, as one of five bases is, would match most regions."""
BASES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Scorer:
    """A motif ready to scan."""

    name: str
    weights: NDArray[np.int64]
    threshold: int
    pvalue: float
    """The chance that a random word reaches the threshold."""


def background(sequences: Sequence[bytes]) -> NDArray[np.float64]:
    """The share of each base, over both strands."""
    counts = np.ones(256)
    for block in _blocks(sequences):
        counts += np.bincount(np.frombuffer(_joined(sequences, block), np.uint8), minlength=256)
    counts = counts[list(BASES.encode())]
    return (counts + counts[::-1]) / (2 * counts.sum())


def prepare(motif: Motif, shares: NDArray[np.float64], pvalue: float) -> Scorer:
    """The weights, and the lowest threshold that meets `pvalue`; if none does, the best word's score."""
    counts = motif.counts + PSEUDOCOUNT * shares
    weights = np.rint(PER_BIT * np.log2(counts / counts.sum(axis=1, keepdims=True) / shares)).astype(np.int64)
    losses = weights.max(axis=1, keepdims=True) - weights
    chances = np.zeros(losses.max(axis=1).sum() + 1)
    chances[0] = 1
    for position in losses:
        before, chances = chances, np.zeros_like(chances)
        for loss, share in zip(position, shares, strict=True):
            chances[loss:] += share * before[: len(before) - loss]
    tail = chances.cumsum()
    allowed = max(0, int(np.searchsorted(tail, pvalue, side="right")) - 1)
    return Scorer(motif.name, weights, int(weights.max(axis=1).sum()) - allowed, float(tail[allowed]))


def scan(sequences: Sequence[bytes], scorers: Sequence[Scorer]) -> pl.DataFrame:
    """motif, region (the sequence's number) and score in bits, of the best match of each in each."""
    optional_module("lightmotif", "motifs", "Scanning for motifs")
    strands = [(scorer.name, matrix) for scorer in scorers for matrix in _strands(scorer)]
    names = pl.Series("motif", [name for name, _ in strands], pl.Categorical)
    matrices = [matrix for _, matrix in strands]
    blocks = _blocks(sequences)
    find = matching.find_matches if len(blocks) == 1 else _find_in_process

    def best_matches(block: range) -> pl.DataFrame:
        counts, positions, scores = find(_joined(sequences, block), matrices)
        ends = np.cumsum([len(sequences[row]) + 1 for row in block])
        matches = {
            "motif": names.gather(np.arange(len(names)).repeat(counts)),
            "region": (block.start + np.searchsorted(ends, positions, side="right")).astype(np.uint32),
            "score": np.asarray(scores) / PER_BIT,
        }
        return pl.DataFrame(matches).group_by("motif", "region").max()

    found = []
    with (
        step("Scanning for motifs", len(sequences)) as advance,
        ThreadPoolExecutor(pl.thread_pool_size()) as pool,
    ):
        try:
            for block, matches in zip(blocks, pool.map(best_matches, blocks), strict=True):
                found.append(matches)
                advance(len(block))
        finally:
            pool.shutdown(cancel_futures=True)
    return pl.concat(found)


def _find_in_process(text: bytes, matrices: list[matching.Matrix]) -> matching.Matches:
    command = [sys.executable, "-P", matching.__file__]
    done = subprocess.run(command, input=pickle.dumps((text, matrices)), capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-300:] or f"exit status {done.returncode}"
        raise CisgraphError(f"A process that scanned for motifs stopped: {cause}")
    return pickle.loads(done.stdout)


def _strands(scorer: Scorer) -> list[matching.Matrix]:
    forward, reverse = scorer.weights, scorer.weights[::-1, ::-1]
    return [
        (dict(zip(BASES, weights.T.astype(float).tolist(), strict=True)), scorer.threshold - 0.5)
        for weights in ([forward] if np.array_equal(forward, reverse) else [forward, reverse])
    ]


def _blocks(sequences: Sequence[bytes]) -> list[range]:
    """Runs of sequences with about `BASES_AT_ONCE` bases."""
    block = np.cumsum([len(sequence) for sequence in sequences]) // BASES_AT_ONCE
    firsts = np.unique(block, return_index=True)[1].tolist()
    return [range(*ends) for ends in pairwise([*firsts, len(sequences)])]


def _joined(sequences: Sequence[bytes], block: range) -> bytes:
    """An N between two sequences keeps a match from running from one into the next."""
    return b"N".join(sequences[block.start : block.stop])
