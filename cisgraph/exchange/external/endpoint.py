"""HTTP requests to an external store, with credentials from the environment."""

import html
import io
import ipaddress
import os
import re
import threading
import time
from base64 import b64encode
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit, urlunsplit

import polars as pl
import requests
from requests.auth import AuthBase, HTTPDigestAuth

from cisgraph.errors import CisgraphError, SettingsError

USER, PASSWORD, TOKEN, PLAIN_HTTP = (
    f"CISGRAPH_ENDPOINT_{name}" for name in ("USER", "PASSWORD", "TOKEN", "PLAIN_HTTP")
)
TIMEOUT = (10, 1800)
"""Seconds to connect, and then to wait for each part of an answer."""
PAUSES = (0.5, 2.0, 8.0)
"""Seconds before each further try of a request that met a passing fault."""
_PASSING = (429, 502, 503, 504)


class EndpointError(CisgraphError):
    """An external store that cannot be reached, refuses a request or gives an incomplete answer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Endpoint:
    """A store's addresses for queries, updates and, if it is to be used, the Graph Store Protocol.

    Every request may be sent twice without harm.
    """

    def __init__(self, query: str, update: str | None = None, graph_store: str | None = None) -> None:
        for url in (query, update, graph_store):
            if url is not None:
                _check_address(url)
        parts = urlsplit(query)
        self.query_url, self.graph_store_url = query, graph_store
        self.update_url = update or urlunsplit(parts._replace(path=re.sub("/query$", "/update", parts.path)))
        self.address = shown(query)
        self._user, self._password, self._token = (os.environ.get(key, "") for key in (USER, PASSWORD, TOKEN))
        self._token = self._token.strip()
        if not re.fullmatch(r"[!-~]*", self._token):
            raise SettingsError(f"{TOKEN} holds spaces or characters that HTTP cannot carry.")
        self._basic = b64encode(f"{self._user}:{self._password}".encode()).decode()
        self._auth: dict[str, AuthBase] = {}
        self._local = threading.local()

    def select(self, query: str, graphs: Sequence[str] = ()) -> pl.DataFrame:
        """An answer as columns of text, as far as the server gives it. `graphs` make the default graph."""
        form = {"query": query, "default-graph-uri": list(graphs)}
        response = self._post(self.query_url, data=form, headers={"Accept": "text/csv"})
        if response.headers.get("X-SQL-State") == "S1TAT":  # Virtuoso, giving what it has found so far.
            raise EndpointError(
                f"{self.address} ran out of time for a query and gave only part of the answer."
            )
        kind = response.headers.get("Content-Type", "nothing").split(";")[0]
        if kind != "text/csv":
            raise EndpointError(f"{self.address} answered with {kind}, not CSV. Is it a SPARQL endpoint?")
        try:
            return pl.read_csv(io.BytesIO(response.content), infer_schema=False)
        except pl.exceptions.PolarsError:
            raise EndpointError(f"{self.address} gave an answer that is not valid CSV.") from None

    def count(self, pattern: str, graphs: Sequence[str] = (), prologue: str = "") -> int:
        """How many solutions a graph pattern has."""
        answer = self.select(f"{prologue}\nSELECT (COUNT(*) AS ?count) WHERE {{ {pattern} }}", graphs)
        if answer.shape != (1, 1) or not str(answer.item()).isdigit():
            raise EndpointError(f"{self.address} did not answer a COUNT query with a number.")
        return int(answer.item())

    def update(self, request: str) -> None:
        self._post(self.update_url, data={"update": request})

    def insert(self, graph: str, n_triples: bytes) -> None:
        """Add triples to a named graph."""
        if self.graph_store_url is None:
            self.update(f"INSERT DATA {{ GRAPH <{graph}> {{\n{n_triples.decode()}}} }}")
        else:  # N-Triples is Turtle, which every store reads.
            headers = {"Content-Type": "text/turtle"}
            self._post(self.graph_store_url, params={"graph": graph}, data=n_triples, headers=headers)

    def _post(self, url: str, **request: Any) -> requests.Response:
        for pause in (*PAUSES, None):
            try:
                response = self._authenticated(url, request)
                if response.status_code not in _PASSING or pause is None:
                    break
            except requests.RequestException as error:
                is_final = isinstance(error, requests.exceptions.SSLError | requests.ReadTimeout)
                if pause is None or is_final or not hasattr(self._local, "has_answered"):
                    raise EndpointError(f"{shown(url)} cannot be reached: {_cause(error)}.") from None
            time.sleep(pause)
        if not 200 <= response.status_code < 300:
            raise self._refusal(url, response)
        return response

    def _authenticated(self, url: str, request: dict[str, Any]) -> requests.Response:
        """A token goes with every request; a password only when asked for, in the way asked for."""
        if self._token and url not in self._auth:
            self._auth[url] = _Header(url, f"Bearer {self._token}")
        response = self._send(url, request)
        if response.status_code in (401, 403) and self._user and not self._token:
            if "digest" in response.headers.get("WWW-Authenticate", "").lower():
                self._auth[url] = HTTPDigestAuth(self._user, self._password)
            else:
                self._auth[url] = _Header(url, f"Basic {self._basic}")
            response = self._send(url, request)
        return response

    def _send(self, url: str, request: dict[str, Any]) -> requests.Response:
        if not hasattr(self._local, "session"):
            self._local.session = requests.Session()
        session = self._local.session
        session.trust_env = not _is_loopback(url)  # A proxy cannot reach this machine's own addresses.
        response: requests.Response = session.post(
            url, auth=self._auth.get(url), timeout=TIMEOUT, allow_redirects=False, **request
        )
        self._local.has_answered = True
        return response

    def _refusal(self, url: str, response: requests.Response) -> EndpointError:
        said = response.text[:20_000]
        for secret in (self._token, self._password, self._user and self._basic, urlsplit(url).query):
            said = said.replace(secret, "***") if secret else said
        if "html" in response.headers.get("Content-Type", ""):
            said = html.unescape(re.sub(r"<[^>]*>", " ", said))
        said = "".join(filter(str.isprintable, " ".join(said.split())))[:300]
        if response.is_redirect:
            said = f"It points to {shown(response.headers['Location'])}: give that address if you trust it."
        elif response.status_code in (401, 403):
            said += f" Check {USER} and {PASSWORD}, or {TOKEN}."
        return EndpointError(
            f"{shown(url)} answered {response.status_code}. {said.strip()}", response.status_code
        )


class _Header(AuthBase):
    """Credentials that anyone who sees the request can read."""

    def __init__(self, url: str, value: str) -> None:
        if travels_in_clear(url) and os.environ.get(PLAIN_HTTP) != "1":
            raise SettingsError(
                f"Credentials would reach {shown(url)} unencrypted. Use https, or set {PLAIN_HTTP}=1 "
                "if you trust the network."
            )
        self._value = value

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = self._value
        return request


def shown(url: str) -> str:
    """An address for messages and provenance: no user, and no query string, which may hold a key."""
    parts = urlsplit(url)
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], parts.path, "", ""))


def travels_in_clear(url: str) -> bool:
    return urlsplit(url).scheme == "http" and not _is_loopback(url)


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_address(url: str) -> None:
    """The messages do not repeat the address, since it may hold a password."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise SettingsError("An endpoint is an http or https address, such as http://localhost:7878/query.")
    if "@" in parts.netloc:
        raise SettingsError(f"Leave credentials out of the endpoint's address: set {USER} and {PASSWORD}.")


def _cause(error: BaseException) -> str:
    """The system's reason. The library's own message would repeat the whole address."""
    while (deeper := error.__cause__ or error.__context__) is not None:
        error = deeper
    return (error.strerror or str(error)) if isinstance(error, OSError) else type(error).__name__
