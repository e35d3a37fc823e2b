"""Refuse RDF that would exhaust the parser's stack or memory, before it is parsed."""

import re
from typing import IO
from xml.parsers import expat

import numpy as np

MOST_NESTING = 100
MOST_ENTITY_BYTES = 1_000_000
NO_TRIPLE_TERMS = "Triple terms (RDF 1.2, RDF-star) are not supported."
_TOO_DEEP = f"It nests deeper than the limit of {MOST_NESTING}."
_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_TURTLE_TOKEN = re.compile(
    rb'"""(?:[^"\\]++|\\.|"(?!""))*+"""|'
    + _STRING
    + rb"|'''(?:[^'\\]++|\\.|'(?!''))*+'''|'(?:[^'\\]++|\\.)*+'"
    rb"|(<<\()|<[^<>\s]*+>|#[^\r\n]*+|\\.|(['\"])",
    re.DOTALL,
)


class LimitError(Exception):
    """Why the file is refused."""


def check_turtle(stream: IO[bytes]) -> None:
    """Also for its kin. Only triple terms are built by recursion, and a few of them do no harm."""
    if sum(block.count(b"<<(") for block in iter(lambda: stream.read(1 << 24), b"")) > MOST_NESTING:
        stream.seek(0)
        for token in _TURTLE_TOKEN.finditer(stream.read()):
            if token[1]:
                raise LimitError(NO_TRIPLE_TERMS)
            if token[2]:  # A string that never ends, at which the parser will stop.
                return


def check_json(stream: IO[bytes]) -> None:
    bare = re.sub(_STRING + b"?", b"", stream.read(), flags=re.DOTALL)
    brackets = np.frombuffer(re.sub(rb"[^][{}]+", b"", bare), np.uint8)
    if np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1)).max(initial=0) > MOST_NESTING:
        raise LimitError(_TOO_DEEP)


def check_xml(stream: IO[bytes]) -> None:
    """Expat limits the entities that are used, but Oxigraph expands all that are declared."""
    parser, ends, depth = expat.ParserCreate(), [0], 0

    def descend(step: int) -> None:
        nonlocal depth
        if (depth := depth + step) > MOST_NESTING:
            raise LimitError(_TOO_DEEP)

    parser.StartElementHandler = lambda *_: descend(1)
    parser.EndElementHandler = lambda _: descend(-1)
    parser.EndDoctypeDeclHandler = lambda: ends.append(parser.CurrentByteIndex)
    parser.ParseFile(stream)
    stream.seek(0)
    declarations, total = stream.read(min(ends[-1], MOST_ENTITY_BYTES)), ends[-1]
    sizes: dict[bytes, int] = {}
    for name, value in re.findall(rb"<!ENTITY\s*%?\s*(\S+)\s([^<]*)", declarations):
        if total <= MOST_ENTITY_BYTES:
            sizes[name] = len(value) + sum(sizes.get(used, 0) for used in re.findall(rb"&([^&;]+);", value))
            total += sizes[name]
    if total > MOST_ENTITY_BYTES:
        raise LimitError(f"Its XML entities expand to more than {MOST_ENTITY_BYTES:,} bytes.")
