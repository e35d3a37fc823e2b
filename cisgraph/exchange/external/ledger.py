"""The record, kept in the external store itself, of what has been uploaded to each graph."""

from dataclasses import dataclass

import pyoxigraph as ox

from cisgraph.exchange.external.endpoint import Endpoint
from cisgraph.exchange.external.paging import whole_answer
from cisgraph.ontology.terms import Iris

_TERMS = "urn:cisgraph:upload#"


@dataclass(frozen=True)
class Upload:
    """One document, by the checksum of its text, from one version of a study."""

    study: str
    document: str
    lines: int


class Ledger:
    """An upload is noted as begun before its first triple is sent, and as finished after its last."""

    def __init__(self, endpoint: Endpoint, iris: Iris) -> None:
        self._endpoint, self.graph = endpoint, iris.base + "uploads"
        self.begun: dict[str, set[Upload]] = {}
        self.finished: dict[str, set[Upload]] = {}
        for stage, uploads in (("begun", self.begun), ("finished", self.finished)):
            query = f"SELECT ?graph ?upload WHERE {{ ?graph <{_TERMS}{stage}> ?upload }}"
            answer = whole_answer(endpoint, query, [self.graph], ["graph", "upload"])
            for row in answer.iter_rows(named=True):
                study, document, lines = row["upload"].split()
                uploads.setdefault(row["graph"], set()).add(Upload(study, document, int(lines)))

    def note(self, stage: str, graph: str, upload: Upload) -> None:
        text = ox.Literal(f"{upload.study} {upload.document} {upload.lines}")
        self._endpoint.insert(self.graph, f"<{graph}> <{_TERMS}{stage}> {text} .\n".encode())
        getattr(self, stage).setdefault(graph, set()).add(upload)

    def drop(self, graph: str) -> None:
        """Empty a graph. However far this gets, no upload counts as finished that is not all there."""
        self._forget("finished", graph)
        self._endpoint.update(f"DROP SILENT GRAPH <{graph}>")
        self._forget("begun", graph)

    def _forget(self, stage: str, graph: str) -> None:
        notes = f"GRAPH <{self.graph}> {{ <{graph}> <{_TERMS}{stage}> ?upload }}"
        self._endpoint.update(f"DELETE {{ {notes} }} WHERE {{ {notes} }}")
        getattr(self, stage).pop(graph, None)
