"""Read SHACL shapes. Terms are kept as N-Triples text."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pyoxigraph as ox

from cisgraph.exchange.documents import written

_SH = "<http://www.w3.org/ns/shacl#"
_TARGETS = ("targetClass", "targetSubjectsOf", "targetObjectsOf")
_DESCRIPTIVE = ("name", "description", "message", "order", "group")


@dataclass(frozen=True)
class Constraint:
    name: str
    """Such as minCount."""
    arguments: list[str]
    """One term, or the members of a list."""
    path: list[str]
    """The properties whose values it is about; none if it is about the node itself."""


@dataclass(frozen=True)
class Shape:
    targets: list[tuple[str, str]]
    """Such as targetClass, with its class."""
    constraints: list[Constraint]


def read_shapes(file: Path) -> list[Shape]:
    about: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for quad in ox.parse(path=file):
        about[str(quad.subject)].append((str(quad.predicate), str(quad.object)))

    def said(node: str) -> list[tuple[str, str]]:
        return [(name[len(_SH) : -1], value) for name, value in about[node] if name.startswith(_SH)]

    def members(node: str) -> list[str]:
        if node == written("rdf:nil"):
            return []
        cell = dict(about[node])
        return [cell[written("rdf:first")], *members(cell[written("rdf:rest")])]

    def constraints(node: str) -> list[Constraint]:
        step = dict(said(node)).get("path")
        path = (
            [] if step is None else [step] if step[0] == "<" else members(dict(said(step))["alternativePath"])
        )
        found = []
        for name, value in said(node):
            if name == "property" and not path:
                found += constraints(value)
            elif name not in (*_TARGETS, *_DESCRIPTIVE, "path"):
                found.append(Constraint(name, members(value) if name == "in" else [value], path))
        return found

    targets = {node: [each for each in said(node) if each[0].startswith("target")] for node in list(about)}
    return [Shape(targets[node], constraints(node)) for node in targets if targets[node]]
