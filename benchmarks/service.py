"""The server's speed on a workspace, and its SPARQL endpoint against `oxigraph serve-read-only`.

python -m benchmarks.service DIR
"""

import random
import socket
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import click
import psutil

from cisgraph.ontology.terms import CG, PREFIXES
from cisgraph.workspace.view import View

CLIENTS, LOAD_SECONDS, LOOKUPS, ROUNDS = 16, 5, 500, 3
PROGRAMS = Path(sys.executable).parent
FORMATS = {"JSON": "application/sparql-results+json", "TSV": "text/tab-separated-values"}
PARTS = ["start", "rest", "lookup", "large"]
Row = tuple[str, str, str]


@dataclass
class Server:
    process: psutil.Process
    port: int
    endpoint: str
    ready_seconds: float = 0

    def connect(self) -> HTTPConnection:
        return HTTPConnection("127.0.0.1", self.port)

    def path_of(self, query: str) -> str:
        return f"{self.endpoint}?{urlencode({'query': query})}"

    def memory(self) -> int:
        family = [self.process, *self.process.children()]
        with suppress(psutil.Error):
            return sum(each.memory_info().rss for each in family)
        return 0


def fetch(connection: HTTPConnection, path: str, accept: str = "*/*") -> tuple[float, int]:
    """Seconds and bytes of a request. Any status but 200 ends the benchmark."""
    started, size = time.perf_counter(), 0
    connection.request("GET", path, headers={"Accept": accept})
    response = connection.getresponse()
    if response.status != 200:
        raise RuntimeError(f"{path}: {response.status} {response.read()[:300]!r}")
    while chunk := response.read(1 << 20):
        size += len(chunk)
    return time.perf_counter() - started, size


@contextmanager
def running(command: Sequence[object], endpoint: str) -> Iterator[Server]:
    """A server, timed from its launch to its first answer to a query."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    started = time.perf_counter()
    words = [str(word).replace("PORT", str(port)) for word in command]
    with psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        server = Server(process, port, endpoint)
        try:
            while not server.ready_seconds:
                if process.poll() is not None:
                    raise RuntimeError(f"{' '.join(words)} has ended.")
                time.sleep(0.01)
                with suppress(ConnectionError), closing(server.connect()) as connection:
                    fetch(connection, server.path_of("ASK { ?s ?p ?o }"))
                    server.ready_seconds = time.perf_counter() - started
            yield server
        finally:
            process.terminate()


def rest(server: Server, view: View) -> Iterator[Row]:
    edges, chance = view.run().table("edges"), random.Random(0)
    paths: list[str] = []
    for column in ("tf", "gene"):
        names = chance.choices(edges[column].unique().sort().to_list(), k=LOOKUPS)
        paths += ["/api/edges?" + urlencode({column: name}) for name in names]
        with closing(server.connect()) as connection:
            times = [fetch(connection, path)[0] for path in paths[-LOOKUPS:]]
        slow = statistics.quantiles(times, n=20)[-1]
        yield f"A page of edges by {column}, 95th percentile", f"{slow * 1000:.1f} ms", ""
    deadline = time.perf_counter() + LOAD_SECONDS

    def client(seed: int) -> int:
        count, choose = 0, random.Random(seed).choice
        with closing(server.connect()) as connection:
            while time.perf_counter() < deadline:
                fetch(connection, choose(paths))
                count += 1
        return count

    with ThreadPoolExecutor(CLIENTS) as pool:
        rate = sum(pool.map(client, range(CLIENTS))) / LOAD_SECONDS
    yield f"The same pages from {CLIENTS} clients, with no error", f"{rate:,.0f} a second", ""


def lookup(servers: Sequence[Server], view: View) -> Iterator[Row]:
    """The two servers take turns, so that both meet the same machine."""
    names = random.Random(0).choices(view.run().table("edges")["gene"].unique().sort().to_list(), k=LOOKUPS)
    connections = [server.connect() for server in servers]
    times: list[list[float]] = [[] for _ in servers]
    for name in names:
        query = f"""SELECT ?name ?start ?end WHERE {{
            <{view.iris.of("gene", name)}> <{PREFIXES["rdfs"]}label> ?name ; <{CG}locus> ?locus .
            ?locus <{CG}start> ?start ; <{CG}end> ?end }}"""
        for server, connection, taken in zip(servers, connections, times, strict=True):
            taken.append(fetch(connection, server.path_of(query), FORMATS["JSON"])[0])
    for connection in connections:
        connection.close()
    ours, theirs = (f"{statistics.median(taken) * 1000:.2f} ms" for taken in times)
    yield "A small SPARQL look-up, median", ours, theirs


def large(servers: Sequence[Server]) -> Iterator[Row]:
    query = f"SELECT ?region ?gene WHERE {{ ?region <{CG}Region_closest> ?gene }} LIMIT 1000000"
    for name, accept in FORMATS.items():
        rounds = [[_download(server, query, accept) for server in servers] for _ in range(ROUNDS)]
        sizes = {size for each in rounds for _, size, _ in each}
        if len(sizes) > 1:
            raise RuntimeError(f"The answers differ in size: {sizes}.")
        by_server = list(zip(*rounds, strict=True))
        ours, theirs = (statistics.median(seconds for seconds, _, _ in each) for each in by_server)
        what = f"Up to a million rows as {name} ({sizes.pop() / 1e6:.0f} MB), median of {ROUNDS}"
        yield what, f"{ours:.2f} s ({ours / theirs:.2f}×)", f"{theirs:.2f} s"
        our_peak, their_peak = (f"{max(peak for *_, peak in each) / 1e6:.0f} MB" for each in by_server)
        yield "Peak memory meanwhile, all processes", our_peak, their_peak


def _download(server: Server, query: str, accept: str) -> tuple[float, int, int]:
    done, memory = threading.Event(), [server.memory()]

    def watch() -> None:
        while not done.wait(0.2):
            memory.append(server.memory())

    threading.Thread(target=watch, daemon=True).start()
    try:
        with closing(server.connect()) as connection:
            return *fetch(connection, server.path_of(query), accept), max(memory)
    finally:
        done.set()


def measure(workspace: Path, parts: Sequence[str]) -> Iterator[Row]:
    serve = [PROGRAMS / "cisgraph", "serve", workspace, "--port", "PORT"]
    if "start" in parts:
        times = []
        for _ in range(ROUNDS):
            with running(serve, "/sparql") as server:
                times.append(server.ready_seconds)
        yield f"From launch to a first answer, median of {ROUNDS}", f"{statistics.median(times):.2f} s", ""
    with View(workspace) as view, running(serve, "/sparql") as ours:
        if "rest" in parts:
            yield from rest(ours, view)
        peer = [PROGRAMS / "oxigraph", "serve-read-only", "-l", view.store_path, "-b", "127.0.0.1:PORT"]
        with running(peer, "/query") as theirs:
            if "lookup" in parts:
                yield from lookup([ours, theirs], view)
            if "large" in parts:
                yield from large([ours, theirs])


@click.command(help=__doc__)
@click.argument("workspace", metavar="DIR", type=click.Path(exists=True, path_type=Path))
@click.option("--only", multiple=True, type=click.Choice(PARTS), help="Measure only these parts.")
def main(workspace: Path, only: tuple[str, ...]) -> None:
    print("| Measure | cisgraph | oxigraph serve-read-only |\n|---|---|---|")
    for row in measure(workspace, only or PARTS):
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
