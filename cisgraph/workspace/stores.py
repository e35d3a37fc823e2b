"""Build Oxigraph stores from parts, starting from the nearest store that exists."""

import os
import secrets
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyoxigraph as ox

from cisgraph import progress
from cisgraph.ontology.terms import Iris
from cisgraph.ontology.triples import Block, batches, render
from cisgraph.workspace.layout import Layout, Part

THREADS = min(os.cpu_count() or 1, 4)
BATCH = 500_000
"""The most triples in one bulk load, which holds them all in memory."""


def write_triples(folder: Path, blocks: Sequence[Block]) -> int:
    """Save blocks as compressed N-Triples files that share out evenly among threads; count the triples."""
    total = sum(map(len, blocks))
    rounds = -(-total // (BATCH * THREADS))
    size = max(-(-total // max(rounds * THREADS, 1)), BATCH // 10)
    return sum(write_document(folder, render(batch)) for batch in batches(blocks, size))


def write_document(folder: Path, n_triples: bytes) -> int:
    """Save one more N-Triples document, of about BATCH triples at most, in a part; count its lines."""
    (folder / "triples").mkdir(exist_ok=True)
    with pa.output_stream(folder / "triples" / f"{len(triple_files(folder)):05}.nt.zst") as file:
        file.write(n_triples)
    return n_triples.count(b"\n")


def triple_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("triples/*.nt.zst"))


def build(layout: Layout, stores: dict[str, list[str]], parts: Sequence[Part], iris: Iris) -> str:
    """The id of a store with just these parts. If `stores` has none, one is made and added to it."""
    size = {part.id: part.triples + 1 for part in parts}
    usable = [store for store, held in stores.items() if size.keys() >= set(held)]
    start = max(usable, key=lambda store: sum(size[part] for part in stores[store]), default=None)
    missing = [part for part in parts if start is None or part.id not in stores[start]]
    if start is not None and not missing:
        return start
    new = secrets.token_hex(6)
    if start is not None:
        shutil.copytree(layout.stores / start, layout.stores / new, copy_function=_share)
    _load(layout, layout.stores / new, missing, iris)
    stores[new] = list(size)
    return new


def _share(source: str, target: str) -> None:
    """A closed store's data files never change, so two stores can have the same ones."""
    if source.endswith(".sst"):
        os.link(source, target)
    else:
        shutil.copyfile(source, target)


def _load(layout: Layout, path: Path, parts: Sequence[Part], iris: Iris) -> None:
    store = ox.Store(path)
    files = [(file, part.run) for part in parts for file in triple_files(layout.parts / part.id)]

    def load(file: Path, run: str | None) -> None:
        graph = None if run is None else ox.NamedNode(iris.of("run", run))
        with pa.input_stream(file) as document:
            store.bulk_load(document.read(), ox.RdfFormat.N_TRIPLES, to_graph=graph, lenient=True)

    name = "Storing edges" if any(part.run for part in parts) else "Storing the study"
    pool = ThreadPoolExecutor(THREADS)
    try:
        with progress.step(name, len(files)) as advance:
            for _ in pool.map(lambda job: load(*job), files):
                advance(1)
        store.flush()
    finally:
        pool.shutdown(cancel_futures=True)
