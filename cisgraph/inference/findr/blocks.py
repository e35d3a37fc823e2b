"""Work on blocks of rows, on all cores. The blocks do not depend on the cores, so no result does."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Lock
from typing import TypeVar

from numba import config
from threadpoolctl import ThreadpoolController

Block = TypeVar("Block")
Result = TypeVar("Result")

MOST_THREADS = 8
"""Each thread holds a block's products, so this bounds the memory."""

_blas_limit = Lock()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def slices(rows: int, most: int) -> list[slice]:
    """Nearly equal slices of at most `most` rows that cover `rows`."""
    count = -(-rows // max(most, 1))
    return [slice(rows * i // count, rows * (i + 1) // count) for i in range(count)]


def map_blocks(
    work: Callable[[Block], Result], blocks: list[Block], advance: Callable[[int], None] | None = None
) -> list[Result]:
    """`work` of each block, in order. `work` must not call this function.

    BLAS is held to one thread meanwhile: its idle threads spin, and would take the cores.
    """
    threads = min(config.NUMBA_NUM_THREADS, MOST_THREADS)  # type: ignore[attr-defined]
    with _blas_limit, _blas().limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        return list(_announced(pool.map(work, blocks), advance))


def _announced(results: Iterator[Result], advance: Callable[[int], None] | None) -> Iterator[Result]:
    for result in results:
        if advance:
            advance(1)
        yield result
