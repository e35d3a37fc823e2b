import logging
import socket
from base64 import b64encode

import pytest

import cisgraph
from cisgraph.errors import SettingsError
from cisgraph.exchange.external import endpoint
from cisgraph.exchange.external.endpoint import Endpoint, EndpointError

SECRET = "pässw0rd-for-tests"
BASIC = "Basic " + b64encode(f"someone:{SECRET}".encode()).decode()
LOGINS = {
    BASIC: {endpoint.USER: "someone", endpoint.PASSWORD: SECRET},
    "Bearer t0ken-for-tests": {endpoint.TOKEN: "t0ken-for-tests"},
}


def log_in(monkeypatch, header):
    for name, value in LOGINS[header].items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("header", LOGINS, ids=["basic", "bearer"])
def test_credentials_reach_the_server_and_nothing_else(
    own_workspace, relay, monkeypatch, cli, caplog, header
):
    challenge = (401, {"WWW-Authenticate": 'Basic realm="store"'}, b"")
    relay.rule = lambda request: None if request.headers["Authorization"] == header else challenge
    arguments = ["run", own_workspace, "--out", own_workspace, "--endpoint", relay.endpoint]
    assert endpoint.PASSWORD in cli(*arguments).stderr
    log_in(monkeypatch, header)
    with caplog.at_level(logging.DEBUG):
        result = cli(*arguments)
    assert result.exit_code == 0
    dump = cli("export", own_workspace, "--format", "nquads").stdout
    record = (own_workspace / "runs" / "main" / "run.json").read_text()
    for text in (result.output, caplog.text, dump, record, *(request.text for request in relay.seen)):
        assert "for-tests" not in text and header.split()[1] not in text


@pytest.mark.parametrize("header", LOGINS, ids=["basic", "bearer"])
def test_a_refusal_that_echoes_credentials_is_shown_without_them(relay, monkeypatch, header):
    log_in(monkeypatch, header)
    relay.rule = lambda request: (403, {}, f"No: {request.path} {request.headers['Authorization']}".encode())
    with pytest.raises(EndpointError, match=r"403\. No: /query\?\*\*\* \w+ \*\*\*") as raised:
        Endpoint(relay.endpoint + "?key=k3y").select("ASK {}")
    assert "k3y" not in str(raised.value)


def test_virtuoso_refuses_a_wrong_password(workspace, virtuoso, monkeypatch):
    monkeypatch.setenv(endpoint.PASSWORD, SECRET)
    with pytest.raises(EndpointError, match=f"answered 401.*{endpoint.PASSWORD}"):
        cisgraph.publish(workspace, virtuoso.endpoint)


def test_readable_credentials_are_not_sent_over_an_open_network(relay, monkeypatch):
    assert endpoint.travels_in_clear("http://store.invalid/query")
    assert not any(map(endpoint.travels_in_clear, ["https://store.invalid/query", relay.endpoint]))
    monkeypatch.setattr(endpoint, "travels_in_clear", lambda url: True)
    log_in(monkeypatch, "Bearer t0ken-for-tests")
    with pytest.raises(SettingsError, match="unencrypted"):
        Endpoint(relay.endpoint).count("?s ?p ?o")
    assert relay.seen == []
    monkeypatch.setenv(endpoint.PLAIN_HTTP, "1")
    assert Endpoint(relay.endpoint).count("?s ?p ?o") == 0


def test_a_password_in_the_address_is_refused_without_repeating_it(relay):
    with pytest.raises(SettingsError, match=endpoint.PASSWORD) as raised:
        Endpoint(relay.endpoint.replace("//", "//someone:s3cret@"))
    assert "s3cret" not in str(raised.value)


def test_a_passing_fault_is_tried_again(relay):
    relay.rule = lambda request: (503, {}, b"busy") if len(relay.seen) < 3 else None
    assert Endpoint(relay.endpoint).count("?s ?p ?o") == 0


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((307, {"Location": "/elsewhere"}, b""), "points to /elsewhere"),
        ((200, {"Content-Type": "text/html"}, b"<p>Welcome</p>"), "Is it a SPARQL endpoint"),
        ((200, {"Content-Type": "text/csv", "X-SQL-State": "S1TAT"}, b"count\n1\n"), "only part"),
        ((200, {"Content-Type": "text/csv"}, b""), "not valid CSV"),
    ],
)
def test_what_is_no_answer_is_not_taken_for_one(relay, answer, message):
    relay.rule = lambda request: answer
    with pytest.raises(EndpointError, match=message):
        Endpoint(relay.endpoint).count("?s ?p ?o")
    assert len(relay.seen) == 1


def test_an_absent_server_stops_a_run_before_any_work(simulation, tmp_path, cli):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{held.getsockname()[1]}/query"
        result = cli("run", simulation.study_file, "--out", tmp_path / "out", "--endpoint", address)
    assert result.stderr == f"Error: {address} cannot be reached: Connection refused.\n"
    assert not (tmp_path / "out").exists()
