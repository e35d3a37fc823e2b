"""Which edges an export holds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import polars as pl

from cisgraph.errors import NotFoundError, SettingsError, did_you_mean
from cisgraph.loaders.names import GeneNames
from cisgraph.workspace.stored_run import StoredRun
from cisgraph.workspace.view import View

PAIR = ["tf_row", "gene_row"]


@dataclass(frozen=True)
class Filters:
    """An edge must pass all that are set."""

    tf: Sequence[str] | None = None
    gene: Sequence[str] | None = None
    sign: Sequence[str] | None = None
    min_score: float | None = None
    top: int | None = None
    """Keep this many of the best edges that pass the others."""

    def given(self) -> dict[str, object]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in values.items() if value is not None}


class Selection:
    """A run's edges that pass the filters, best first. Wrong names are refused when it is made."""

    def __init__(self, view: View, run: str | None = None, filters: Filters | None = None) -> None:
        self.view, self.filters = view, filters or Filters()
        self.names_run = run is not None
        self._run = view.run_part(run).name if run is not None or view.run_names else None
        self._conditions = list(self._checked_conditions())

    @property
    def is_filtered(self) -> bool:
        return bool(self.filters.given())

    @property
    def run(self) -> StoredRun:
        return self.view.run(self._run)

    @cached_property
    def edges(self) -> pl.DataFrame:
        return self.run.table("edges").filter(pl.lit(True), *self._conditions).slice(0, self.filters.top)

    @cached_property
    def genes(self) -> pl.DataFrame:
        """The study's genes that are an end of some edge, with their `row`."""
        ends = pl.concat(self.edges[column] for column in PAIR).unique().sort()
        return self.view.study.table("genes").with_row_index("row")[ends]

    def rows_of(self, table: str) -> pl.DataFrame:
        """Those rows of one of the run's tables, such as evidence, that belong to the edges."""
        return self.run.table(table).join(self.edges.select(PAIR), on=PAIR, how="semi", maintain_order="left")

    def _checked_conditions(self) -> list[pl.Expr]:
        filters, conditions = self.filters, []
        for end, names in (("tf", filters.tf), ("gene", filters.gene)):
            if names is not None:
                conditions.append(pl.col(f"{end}_row").is_in(self._gene_rows(names).implode()))
        if filters.sign is not None:
            known = self.run.table("edges")["sign"].dtype.categories.to_list()  # type: ignore[attr-defined]
            for sign in set(filters.sign) - set(known):
                raise SettingsError(f"There is no sign {sign!r}. Signs: {', '.join(known)}.")
            conditions.append(pl.col("sign").is_in(list(filters.sign)))
        if filters.min_score is not None:
            if math.isnan(filters.min_score):
                raise SettingsError("min_score must be a number.")
            conditions.append(pl.col("score") >= filters.min_score)
        if filters.top is not None and not 0 < filters.top < 2**31:
            raise SettingsError("top must be a number of edges, from 1 up.")
        return conditions

    def _gene_rows(self, names: Sequence[str]) -> pl.Series:
        genes = self.view.study.table("genes")
        rows = GeneNames(genes).rows(pl.Series(names, dtype=pl.String))
        for name, row in zip(names, rows, strict=True):
            if row is None:
                raise NotFoundError(f"The study has no gene {name!r}.{did_you_mean(name, genes['name'])}")
        return rows
