"""Choose a media type by the Accept header."""

from collections.abc import Sequence
from functools import lru_cache

from starlette.exceptions import HTTPException

JSON, TSV, HTML = "application/json", "text/tab-separated-values", "text/html"
RDF = {
    "turtle": "text/turtle",
    "ntriples": "application/n-triples",
    "jsonld": "application/ld+json",
    "rdfxml": "application/rdf+xml",
}
BY_NAME = {"json": JSON, "tsv": TSV, "html": HTML, **RDF}
"""The media type for each value of a `format` parameter."""


def preferred(accept: str | None, offered: Sequence[str]) -> str | None:
    """The offered type that the client likes best, or None. Ties go to the earlier offer."""
    ranges = _ranges(accept or "*/*")

    def liking(offer: str) -> tuple[float, int]:
        for vagueness, pattern in enumerate((offer, offer.partition("/")[0] + "/*", "*/*")):
            if pattern in ranges:
                return ranges[pattern], -vagueness
        return 0, 0

    best = max(offered, key=liking)
    return best if liking(best)[0] > 0 else None


def negotiate(accept: str | None, offered: Sequence[str]) -> str:
    if (chosen := preferred(accept, offered)) is None:
        raise HTTPException(406, f"The Accept header allows none of: {', '.join(offered)}.")
    return chosen


@lru_cache(maxsize=128)
def _ranges(accept: str) -> dict[str, float]:
    ranges: dict[str, float] = {}
    for part in accept.lower().replace(" ", "").split(","):
        pattern, *parameters = part.split(";")
        weight = next((each[2:] for each in parameters if each.startswith("q=")), "1")
        try:
            ranges.setdefault("*/*" if pattern == "*" else pattern, float(weight))
        except ValueError:
            continue
    return ranges
