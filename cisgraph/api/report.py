"""`cisgraph.report`."""

from os import PathLike
from pathlib import Path

from cisgraph.reporting.limits import EDGES
from cisgraph.reporting.report import save_report
from cisgraph.workspace.view import View


def report(
    workspace: str | PathLike[str],
    to: str | PathLike[str] | None = None,
    *,
    run: str | None = None,
    top: int = EDGES,
) -> Path:
    """Write one self-contained HTML report of a run, the latest by default, and return its path.

    It lists the `top` best edges, and goes to report-RUN.html in the workspace unless `to` names a file.
    """
    with View(Path(workspace)) as view:
        return save_report(view, None if to is None else Path(to).expanduser(), run, top)
