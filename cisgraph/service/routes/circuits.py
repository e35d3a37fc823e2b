"""Regulatory Circuits networks."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from cisgraph.service.dependencies import CurrentView, RunName
from cisgraph.service.tables import TABLE, AsTable

router = APIRouter(tags=["evaluation"])
Names = Annotated[list[str] | None, Query(description="Repeat it for more. Default: all.")]


@router.get("/circuits", responses=TABLE)
def circuits(
    view: CurrentView,
    table: AsTable,
    run: RunName = None,
    population: Names = None,
    tf: Names = None,
    top: Annotated[
        int | None, Query(ge=1, le=2**31, description="The best edges of each population.")
    ] = None,
) -> Response:
    """An unsigned Regulatory Circuits network for each population."""
    from cisgraph.evaluation.circuits import circuits

    return table(circuits(view, run, population=population, tf=tf, top=top), "circuits")
