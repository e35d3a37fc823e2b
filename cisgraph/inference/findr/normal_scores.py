"""Normal scores, Φ⁻¹(rank / (n + 1)), where tied values share their average rank.

An argsort of each row would cost more than all of Findr's tests. Instead each value's leading bits
and its column are packed into 32 bits, which NumPy sorts with vector instructions, and the few
values whose leading bits agree are then put in order exactly.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.special import ndtri

Floats = NDArray[np.floating[Any]]

MOST_MOVES_PER_VALUE = 16
"""A row whose leading bits leave more sorting than this takes the plain route."""


def score_table(samples: int) -> NDArray[np.float32]:
    """The scores of the ranks 1, 1.5, 2, ..., `samples`."""
    return ndtri(np.arange(2, 2 * samples + 1) / (2 * samples + 2)).astype(np.float32)


def normal_scores(values: Floats, table: NDArray[np.float32], out: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Write each row's scores, centred and of length 1, to `out`; return which rows vary.

    A constant row becomes zeros. A missing value (NaN) takes no rank and gets the row's mean.
    """
    column_bits = (values.shape[1] - 1).bit_length()
    with np.errstate(over="ignore"):
        single = values.astype(np.float32, copy=False)
    keys = np.empty(values.shape, np.uint32)
    unranked = _pack(single.view(np.int32), column_bits, keys)
    keys.sort(axis=1)
    _spread(values, keys, column_bits, table, out, unranked)
    for row in np.flatnonzero(unranked):
        out[row] = _plain_scores(values[row])
    return _centre_and_scale(out)


def _plain_scores(row: Floats) -> NDArray[np.float64]:
    present = ~np.isnan(row)
    scores = np.zeros(len(row))
    _, level, ties = np.unique(row[present], return_inverse=True, return_counts=True)
    if len(ties) > 1:
        ranked = ndtri((np.cumsum(ties) - (ties - 1) / 2) / (len(level) + 1))[level]
        scores[present] = ranked - ranked.mean()
    return scores


@njit(cache=True, nogil=True, inline="always")
def _ordered(bits: Any) -> Any:
    """An integer that sorts as the float with these bits does; 0.0 and -0.0 are equal."""
    size = np.int32(bits & 0x7FFFFFFF)
    return np.int32(-size) if bits < 0 else size


@njit(cache=True, nogil=True)
def _pack(bits: NDArray[np.int32], column_bits: int, keys: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Fill `keys`, and return which rows hold a NaN."""
    infinity = 0x7F800000
    has_nan = np.empty(len(bits), np.bool_)
    for row in range(len(bits)):
        source, packed = bits[row], keys[row]
        low = high = _ordered(source[0])
        for column in range(len(source)):
            low = min(low, _ordered(source[column]))
            high = max(high, _ordered(source[column]))
        has_nan[row] = high > infinity or low < -infinity
        shift = 0
        while (np.int64(high) - low) >> shift >> (32 - column_bits):
            shift += 1
        down, up = np.uint32(shift & 31), np.uint32(column_bits & 31)
        for column in range(len(source)):
            leading = np.uint32(np.uint32(_ordered(source[column]) - low) >> down)
            packed[column] = np.uint32(leading << up) | np.uint32(column)
    return has_nan


@njit(cache=True, nogil=True)
def _spread(
    values: Floats,
    keys: NDArray[np.uint32],
    column_bits: int,
    table: NDArray[np.float32],
    out: NDArray[np.float32],
    unranked: NDArray[np.bool_],
) -> None:
    """Give each column the score of its place in the sorted `keys`, or mark the row unranked."""
    samples = values.shape[1]
    mask = np.uint32((1 << column_bits) - 1)
    for row in range(len(values)):
        if unranked[row]:
            continue
        source, order, scores = values[row], keys[row], out[row]
        moves_left = MOST_MOVES_PER_VALUE * samples
        start = 0
        while start < samples and moves_left >= 0:
            key = order[np.uint64(start)]
            stop = start + 1
            while stop < samples and (order[np.uint64(stop)] ^ key) <= mask:
                stop += 1
            if stop == start + 1:
                scores[key & mask] = table[np.uint64(2 * start)]
            else:
                moves_left = _sort_run(source, order, mask, start, stop, moves_left)
                _share_ranks(source, order, mask, start, stop, table, scores)
            start = stop
        unranked[row] = moves_left < 0


@njit(cache=True, nogil=True, inline="always")
def _sort_run(source: Floats, order: Any, mask: Any, start: int, stop: int, moves_left: int) -> int:
    """Insertion sort of order[start:stop] by exact value, given up when the moves run out."""
    for end in range(start + 1, stop):
        key = order[np.uint64(end)]
        place = end
        while place > start and source[order[np.uint64(place - 1)] & mask] > source[key & mask]:
            order[np.uint64(place)] = order[np.uint64(place - 1)]
            place -= 1
        order[np.uint64(place)] = key
        moves_left -= end - place
        if moves_left < 0:
            break
    return moves_left


@njit(cache=True, nogil=True, inline="always")
def _share_ranks(source: Floats, order: Any, mask: Any, start: int, stop: int, table: Any, out: Any) -> None:
    while start < stop:
        value = source[order[np.uint64(start)] & mask]
        end = start + 1
        while end < stop and source[order[np.uint64(end)] & mask] == value:
            end += 1
        score = table[np.uint64(start + end - 1)]
        for place in range(start, end):
            out[order[np.uint64(place)] & mask] = score
        start = end


@njit(cache=True, nogil=True, fastmath=True)
def _centre_and_scale(scores: NDArray[np.float32]) -> NDArray[np.bool_]:
    varies = np.empty(len(scores), np.bool_)
    for row in range(len(scores)):
        line = scores[row]
        total = squares = 0.0
        for column in range(len(line)):
            total += np.float64(line[column])
            squares += np.float64(line[column]) ** 2
        spread = squares - total * total / len(line)
        varies[row] = spread > 1e-6
        mean = np.float32(total / len(line))
        scale = np.float32(spread**-0.5 if varies[row] else 0.0)
        for column in range(len(line)):
            line[column] = (line[column] - mean) * scale
    return varies
