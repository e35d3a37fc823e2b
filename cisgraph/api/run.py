"""`cisgraph.run`."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from cisgraph.api.result import Result
from cisgraph.loaders import study_from_mapping
from cisgraph.pipeline.run import run_study, study_file_at
from cisgraph.progress_bars import progress_bars
from cisgraph.settings import with_files_read


def run(
    study: str | PathLike[str] | Mapping[str, Any],
    out: str | PathLike[str],
    *,
    name: str = "main",
    progress: bool = True,
    **settings: Any,
) -> Result:
    """Infer a study's network and store it as the run `name` of the workspace `out`.

    `study` is a study file, a mapping shaped like one in which DataFrames stand for files, or `out`
    itself to use the study stored there. `settings`, such as `deviation=2`, overrule the study's own.
    Progress bars show only in a terminal or notebook.
    """
    root = Path(out).expanduser().absolute()
    study_file = study_from_mapping(study) if isinstance(study, Mapping) else study_file_at(Path(study), root)
    with progress_bars(progress):
        finished = run_study(study_file, root, name, with_files_read(settings))
    return Result(root, finished.record, finished.tables)
