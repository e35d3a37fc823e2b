"""A finished run, in Python."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl

from cisgraph.api.frames import to_pandas
from cisgraph.summary import summary_text
from cisgraph.workspace.stored_run import READ_BY_PEOPLE


class Result:
    """A run's tables. They stay as they are if the run is later replaced or removed."""

    def __init__(self, path: Path, record: dict[str, Any], tables: Mapping[str, pl.DataFrame]) -> None:
        self.path = path
        """The workspace."""
        self.record = record
        """Settings, input checksums, program version, times and the summary."""
        self.name: str = record["name"]
        self.counts: dict[str, int] = record["summary"]["counts"]
        self._tables = {name: tables[name] for name in READ_BY_PEOPLE if name in tables}

    @cached_property
    def edges(self) -> pd.DataFrame:
        """One row per TF-gene edge, best first."""
        return to_pandas(self._tables["edges"])

    @cached_property
    def evidence(self) -> pd.DataFrame:
        """One row per signed TF-region-gene triple."""
        return to_pandas(self._tables["evidence"])

    @cached_property
    def anchors(self) -> pd.DataFrame | None:
        """Each TF's anchor and whether it passed the gate; None if Findr did not run."""
        return to_pandas(self._tables["anchors"]) if "anchors" in self._tables else None

    @cached_property
    def findr_tests(self) -> pd.DataFrame | None:
        """The five tests of each Findr edge; None if Findr did not run."""
        return to_pandas(self._tables["findr_tests"]) if "findr_tests" in self._tables else None

    @property
    def summary(self) -> str:
        return summary_text(self.record)

    def __repr__(self) -> str:
        return f"<cisgraph run {self.name!r} of {self.record['study']}: {self.counts['edges']:,} edges>"
