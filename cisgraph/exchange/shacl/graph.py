"""A graph as one table of subjects and objects per property."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import polars as pl

from cisgraph.exchange.documents import written

_EMPTY = pl.DataFrame(schema={"s": pl.Categorical, "o": pl.Categorical})


class Graph:
    """Terms are N-Triples text, each held once."""

    def __init__(self, triples: Iterable[pl.DataFrame]) -> None:
        pieces = defaultdict(list)
        for table in triples:
            for (name,), pairs in table.cast(pl.Categorical).partition_by("p", as_dict=True).items():
                pieces[name].append(pairs.select("s", "o"))
        self._pairs = {name: pl.concat(tables).unique() for name, tables in pieces.items()}
        self._instances: dict[str, pl.Series] = {}

    def pairs(self, properties: Sequence[str]) -> pl.DataFrame:
        """The distinct s and o of the triples that have any of these properties."""
        tables = [self._pairs.get(name, _EMPTY) for name in properties]
        return tables[0] if len(tables) == 1 else pl.concat(tables).unique()

    def instances(self, class_name: str) -> pl.Series:
        """The members of a class or of any class that the graph puts below it."""
        if class_name not in self._instances:
            classes = added = pl.Series([class_name], dtype=pl.Categorical)
            while len(added):
                below = self._subjects("rdfs:subClassOf", added)
                added = below.filter(~below.is_in(classes.implode()))
                classes = pl.concat([classes, added])
            self._instances[class_name] = self._subjects("rdf:type", classes)
        return self._instances[class_name]

    def _subjects(self, name: str, objects: pl.Series) -> pl.Series:
        return self.pairs([written(name)]).filter(pl.col("o").is_in(objects.implode()))["s"].unique()
