import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner

from cisgraph.cli import main
from cisgraph.exchange.external import endpoint

VIRTUOSO_CAP = 137
"""The most rows that the test Virtuoso gives in one answer."""
VIRTUOSO_INI = """
[Database]
DatabaseFile = v.db
ErrorLogFile = v.log
LockFile = v.lck
TransactionFile = v.trx
xa_persistent_file = v.pxa
[TempDatabase]
DatabaseFile = t.db
TransactionFile = t.trx
[Parameters]
ServerPort = 127.0.0.1:{sql}
DisableUnixSocket = 1
DirsAllowed = .
NumberOfBuffers = 10000
MaxDirtyBuffers = 6000
[HTTPServer]
ServerPort = 127.0.0.1:{http}
ServerThreads = 10
[SPARQL]
ResultSetMaxRows = {cap}
"""


@dataclass(frozen=True)
class Server:
    endpoint: str
    graph_store: str
    cap: int | None = None


def _program(name):
    found = shutil.which(name, path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    return found or pytest.skip(f"{name} is not installed")


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _running(command, folder, ready):
    log = folder / "output.txt"
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 120
            while ready not in log.read_text():
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield
        finally:
            process.kill()


@pytest.fixture(scope="session")
def program():
    """program(name) is its path. The test is skipped if it is not installed."""
    return _program


@pytest.fixture
def oxigraph(tmp_path_factory):
    """An empty `oxigraph serve`."""
    address = f"127.0.0.1:{_free_port()}"
    command = [_program("oxigraph"), "serve", "--bind", address]
    with _running(command, tmp_path_factory.mktemp("oxigraph"), "Listening"):
        yield Server(f"http://{address}/query", f"http://{address}/store")


@pytest.fixture(scope="session")
def _virtuoso(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("virtuoso"), _free_port()
    (folder / "v.ini").write_text(VIRTUOSO_INI.format(sql=_free_port(), http=port, cap=VIRTUOSO_CAP))
    with _running([_program("virtuoso-t"), "-f", "-c", "v.ini"], folder, "Server online"):
        root = f"http://127.0.0.1:{port}"
        yield Server(f"{root}/sparql-auth", f"{root}/sparql-graph-crud-auth", VIRTUOSO_CAP)


@pytest.fixture
def virtuoso(_virtuoso, monkeypatch):
    """A Virtuoso that caps its answers and holds no study, with a new database's login in the environment."""
    monkeypatch.setenv(endpoint.USER, "dba")
    monkeypatch.setenv(endpoint.PASSWORD, "dba")
    store = endpoint.Endpoint(_virtuoso.endpoint)
    graphs = store.select("SELECT DISTINCT ?g WHERE { GRAPH ?g { ?s ?p ?o } }")["g"]
    for graph in graphs.filter(graphs.str.contains("^urn:(cisgraph|test):")):
        store.update(f"DROP SILENT GRAPH <{graph}>")
    return _virtuoso


@pytest.fixture(params=["oxigraph", "virtuoso"])
def store(request):
    """Each of the two real servers."""
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def _no_credentials(monkeypatch):
    for name in (endpoint.USER, endpoint.PASSWORD, endpoint.TOKEN, endpoint.PLAIN_HTTP):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def consume():
    """consume(script, *arguments) runs a script of consumers/ where kgx and decoupler are; gives its JSON."""
    python = os.environ.get("CISGRAPH_TEST_CONSUMERS")
    if not python:
        pytest.skip("CISGRAPH_TEST_CONSUMERS does not name a Python with kgx, biolink-model and decoupler")

    def run(script, *arguments):
        command = [python, Path(__file__).with_name("consumers") / script, *arguments]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run


@pytest.fixture(scope="session")
def cli():
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
