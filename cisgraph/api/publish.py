"""`cisgraph.publish`."""

from os import PathLike
from pathlib import Path

import pandas as pd

from cisgraph.api.frames import to_pandas
from cisgraph.exchange.external.endpoint import Endpoint
from cisgraph.exchange.external.publishing import Publisher
from cisgraph.progress_bars import progress_bars
from cisgraph.workspace.view import View


def publish(
    workspace: str | PathLike[str],
    endpoint: str,
    *,
    update_endpoint: str | None = None,
    graph_store: str | None = None,
    batch: int | None = None,
    run: str | None = None,
    replace: bool = False,
    progress: bool = True,
) -> pd.DataFrame:
    """Upload the study and its runs, or one run, to an external store, sending only what it lacks.

    Returns one row per graph: graph, run, triples (as the store counts them) and sent.
    """
    publisher = Publisher(Endpoint(endpoint, update_endpoint, graph_store), batch, replace=replace)
    with View(Path(workspace)) as view, progress_bars(progress):
        published = publisher.publish(view, run)
    return to_pandas(published)
