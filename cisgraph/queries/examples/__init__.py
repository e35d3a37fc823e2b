"""Example queries. Each .rq file here starts with a comment: its title, then a description."""

from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from cisgraph.queries.parameters import defaults


@dataclass(frozen=True)
class Example:
    name: str
    title: str
    description: str
    query: str

    @property
    def parameters(self) -> dict[str, str]:
        """Each parameter's default, as SPARQL text."""
        return defaults(self.query)


def examples() -> dict[str, Example]:
    """By name, simplest first. The file 01_targets.rq is the example `targets`."""
    found = map(_read, sorted(Path(__file__).parent.glob("*.rq")))
    return {example.name: example for example in found}


def _read(path: Path) -> Example:
    query = path.read_text(encoding="utf-8")
    title, *description = (line[2:] for line in takewhile(lambda line: line[:1] == "#", query.splitlines()))
    return Example(path.stem.partition("_")[2], title, " ".join(description), query)
