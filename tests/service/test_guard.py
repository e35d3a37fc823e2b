import pytest

from cisgraph.service.options import MOST_BODY_BYTES


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:1", "[::1]:8000", "[::1]"])
def test_loopback_names_are_served(client, host):
    assert client.get("/openapi.json", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "host", ["other.example", "localhost.other.example", "192.0.2.1", "a@localhost", "::1", ""]
)
def test_other_names_are_refused(client, host):
    response = client.get("/openapi.json", headers={"Host": host})
    assert response.status_code == 400
    assert response.headers["content-type"] == "application/problem+json"


def test_the_operator_can_add_names_and_listen_everywhere(make_client, workspace):
    client = make_client(workspace, host="0.0.0.0", allow_host=("Lab.example",))
    hosts = {"lab.example:80": 200, "192.0.2.1": 200, "other.example": 400}
    assert {host: client.get("/docs", headers={"Host": host}).status_code for host in hosts} == hosts


def test_cross_origin_access_is_opt_in(client, make_client, workspace):
    def allowed(asked, origin):
        return asked.get("/docs", headers={"Origin": origin}).headers.get("access-control-allow-origin")

    opened = make_client(workspace, allow_origin=("https://lab.example",))
    assert allowed(client, "https://lab.example") is None
    assert allowed(opened, "https://lab.example") == "https://lab.example"
    assert allowed(opened, "https://other.example") is None


def test_a_large_body_is_refused(client):
    assert client.post("/sparql", content=b" " * (MOST_BODY_BYTES + 1)).status_code == 413


def test_the_api_docs_need_no_other_site(client):
    assert "//" not in client.get("/docs").text.replace("<!--", "").split("<script>")[0]
    assert client.get("/docs/static/swagger-ui-bundle.js").status_code == 200
