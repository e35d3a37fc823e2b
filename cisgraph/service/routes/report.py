"""The report as a download."""

import re
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from cisgraph.reporting.limits import EDGES, MOST_EDGES
from cisgraph.service.dependencies import CurrentView, RunName

router = APIRouter(tags=["questions"])


@router.get("/report", response_class=HTMLResponse)
def report(
    view: CurrentView,
    run: RunName = None,
    top: Annotated[
        int, Query(ge=1, le=MOST_EDGES, description="How many of the best edges to list.")
    ] = EDGES,
) -> HTMLResponse:
    """One self-contained HTML file about a run."""
    from cisgraph.reporting.report import report_html

    name = re.sub(r"[^A-Za-z0-9_.-]+", "_", f"{view.study.name}-{view.run(run).name}")
    headers = {"Content-Disposition": f'attachment; filename="{name}-report.html"'}
    return HTMLResponse(report_html(view, run, top), headers=headers)
