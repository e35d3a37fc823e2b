"""lightmotif's scan of one block of bases.

lightmotif holds the interpreter's lock, so blocks are scanned side by side by running this file as a
script, with pickled arguments on standard input. It imports nothing of cisgraph, to start at once.
"""

import pickle
import sys
from array import array
from math import inf

Matrix = tuple[dict[str, list[float]], float]
"""Each base's weights, and the threshold."""
Matches = tuple[list[int], "array[int]", "array[float]"]
"""How many matches each matrix has, and then all their positions and scores."""

_LANES, _BLOCK_ROWS = 32, 256


def find_matches(text: bytes, matrices: list[Matrix]) -> Matches:
    """Where each matrix reaches its threshold. No match holds an N."""
    import lightmotif

    # lightmotif lays the text out in lanes, and can fail unless their last block of rows is a short one.
    rows = (len(text) // (_LANES * _BLOCK_ROWS) + 1) * _BLOCK_ROWS + 8
    striped = lightmotif.stripe(text.ljust(rows * _LANES, b"N").decode())
    counts, positions, scores = [], array("q"), array("f")
    for weights, threshold in matrices:
        matrix = lightmotif.ScoringMatrix({**weights, "N": [-inf] * len(weights["A"])})
        hits = list(lightmotif.scan(matrix, striped, threshold=threshold))
        counts.append(len(hits))
        positions.extend([hit.position for hit in hits])
        scores.extend([hit.score for hit in hits])
    return counts, positions, scores


if __name__ == "__main__":
    pickle.dump(find_matches(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
