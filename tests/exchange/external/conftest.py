import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote_plus, urlsplit

import pytest

from cisgraph.exchange.external import endpoint


class Relay(ThreadingHTTPServer):
    """Stands before the test's Oxigraph. `rule(request)` may answer (status, headers, body) in its place."""

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Request)
        self.target, self.seen, self.rule = urlsplit(target).netloc, [], lambda request: None
        self.endpoint, self.graph_store = (
            f"http://127.0.0.1:{self.server_port}/{x}" for x in ("query", "store")
        )


class _Request(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.text = unquote_plus(self.body.decode())
        self.server.seen.append(self)
        status, headers, body = self.server.rule(self) or self.forward()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def forward(self):
        connection = HTTPConnection(self.server.target)
        connection.request("POST", self.path, self.body, dict(self.headers))
        answer = connection.getresponse()
        result = answer.status, {"Content-Type": answer.getheader("Content-Type", "")}, answer.read()
        connection.close()
        return result

    def log_message(self, *_):
        pass


@pytest.fixture
def relay(oxigraph, monkeypatch):
    monkeypatch.setattr(endpoint, "PAUSES", (0, 0))
    with Relay(oxigraph.endpoint) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
