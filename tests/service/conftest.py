import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from fastapi.testclient import TestClient

from cisgraph.service.app import create_app
from cisgraph.service.options import Options

TOKEN = "a-test-token"


def _client(workspace, **options):
    app = create_app(workspace, Options(**{"token": TOKEN, **options}))
    return TestClient(app, base_url="http://localhost")


@contextmanager
def _server(workspace, *arguments):
    command = [sys.executable, "-m", "cisgraph", "serve", workspace, "--port", "0", *arguments]
    environment = os.environ | {"CISGRAPH_TOKEN": TOKEN}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield re.search(r"http://\S+\d", process.stdout.readline())[0]
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def authorised():
    """The headers that show the token."""
    return {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="session")
def client(workspace):
    """A client of the shared workspace, which tests must not change."""
    with _client(workspace, token=None) as opened:
        yield opened


@pytest.fixture
def make_client():
    """make_client(workspace, **options) gives a client of another application."""
    with ExitStack() as stack:
        yield lambda workspace, **options: stack.enter_context(_client(workspace, **options))


@pytest.fixture(scope="session")
def server(workspace):
    """The URL of `cisgraph serve` on the shared workspace."""
    with _server(workspace, "--read-only") as url:
        yield url


@pytest.fixture(scope="session")
def serving():
    """`with serving(workspace, *arguments) as url` runs another `cisgraph serve`."""
    return _server
