"""Extend the store with the genomic relations that a run needs and earlier runs did not."""

from collections.abc import Callable

import polars as pl

from cisgraph.ontology.entities import Entities
from cisgraph.ontology.study_graph import closest_block, proximity_block
from cisgraph.ontology.triples import Block
from cisgraph.pipeline.geometry import closest_pairs, near_tss
from cisgraph.study import Study
from cisgraph.workspace.transaction import Transaction

_CLOSEST, _NEAR_TSS = "Region_closest", "TssProximity"


def extend_closest(
    transaction: Transaction,
    study: Study,
    entities: Entities,
    regions: pl.Series,
    genes: pl.Series,
    window: int,
) -> None:
    pairs = closest_pairs(study, regions, genes, window)
    _extend(transaction, _CLOSEST, pairs, window, lambda new: closest_block(new, entities))


def extend_near_tss(transaction: Transaction, study: Study, entities: Entities, window: int) -> None:
    _extend(
        transaction, _NEAR_TSS, near_tss(study, window), window, lambda new: proximity_block(new, entities)
    )


def stored_window(transaction: Transaction) -> int:
    """The widest window that Region_closest has been stored for."""
    parts = transaction.of_kind("relations")
    return max((part.about["window"] for part in parts if part.name == _CLOSEST), default=0)


def _extend(
    transaction: Transaction,
    name: str,
    pairs: pl.DataFrame,
    window: int,
    block: Callable[[pl.DataFrame], Block],
) -> None:
    for part in transaction.of_kind("relations"):
        if part.name == name:
            stored = pl.read_parquet(transaction.folder(part) / "pairs.parquet", glob=False)
            pairs = pairs.join(stored, on=pairs.columns[:2], how="anti", maintain_order="left")
    if len(pairs):
        folder = transaction.new_folder()
        pairs.write_parquet(folder / "pairs.parquet", compression="lz4")
        transaction.add(folder, "relations", name, [block(pairs)], about={"window": window})
