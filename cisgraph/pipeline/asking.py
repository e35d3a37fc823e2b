"""Ask the store for a run's relations, unless an earlier run has the answer."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pyoxigraph as ox

from cisgraph import progress
from cisgraph.errors import QueryError
from cisgraph.ontology.entities import Entities
from cisgraph.ontology.terms import PREFIXES
from cisgraph.queries.answers import as_text_table
from cisgraph.queries.keywords import check_size
from cisgraph.queries.pairs import gene_pairs
from cisgraph.workspace.transaction import Transaction

Select = Callable[[str], pl.DataFrame]
"""Answers a SELECT query with columns of IRIs. It is called from several threads."""
Remote = Callable[[Transaction], Select]
"""Brings another store up to date with the default graph, and gives the way to query it."""


class Asker:
    """Gives answers by row number, from the workspace's default graph or from `remote`."""

    def __init__(self, transaction: Transaction, entities: Entities, remote: Remote | None) -> None:
        self._transaction, self._entities, self._remote = transaction, entities, remote
        self._earlier = [transaction.open_run(name) for name in transaction.run_names]
        self.reusable: dict[str, pl.DataFrame] = {}
        """Answers to save with the run, by table name."""

    def ask(self, *queries: str, own: bool = False) -> list[pl.DataFrame]:
        """Each query's distinct rows about things of the study.

        A user's `own` query may depend on more than the store, so its answer is never reused.
        """
        reuse = not own and self._remote is None
        answers = {query: self._saved(query) if reuse else None for query in queries}
        if missing := [query for query, answer in answers.items() if answer is None]:
            select = self._selector(own)
            with ThreadPoolExecutor(2) as pool, progress.step("Querying the store", len(missing)) as advance:
                for query, answer in zip(missing, pool.map(select, missing), strict=True):
                    answers[query] = answer.drop_nulls().unique()
                    advance(1)
        found = {query: answer for query, answer in answers.items() if answer is not None}
        if reuse:
            self.reusable |= {self._table_name(query): answer for query, answer in found.items()}
        return [found[query] for query in queries]

    def _table_name(self, query: str) -> str:
        """Parts never change, so the same query over the same parts has the same answer."""
        facts = sorted(part.id for part in self._transaction.parts if part.run is None)
        return "answer-" + hashlib.sha256(" ".join([*facts, query]).encode()).hexdigest()[:24]

    def _saved(self, query: str) -> pl.DataFrame | None:
        name = self._table_name(query)
        if name in self.reusable:
            return self.reusable[name]
        return next((run.table(name) for run in self._earlier if run.has(name)), None)

    def _selector(self, own: bool) -> Callable[[str], pl.DataFrame]:
        entities = self._entities
        if self._remote is not None:
            remote = self._remote(self._transaction)
            return lambda query: entities.rows(remote(query))
        store = self._transaction.facts()
        if own:
            return lambda query: entities.rows(_own_answer(store, query))
        return lambda query: gene_pairs(store, query, entities)


def _own_answer(store: ox.Store, query: str) -> pl.DataFrame:
    check_size(query)
    try:
        return as_text_table(store.query(query, prefixes=PREFIXES))
    except (SyntaxError, RuntimeError, OSError, QueryError) as error:
        failure = f"The candidate query failed: {error}"
    raise QueryError(failure)  # Out here, no traceback carries the answer to another thread.
