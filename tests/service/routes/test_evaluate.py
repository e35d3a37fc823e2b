import pytest

import cisgraph


def test_a_posted_reference_gives_what_python_gives(client, make_client, own_workspace, simulation):
    planted = simulation.planted.select("tf", "gene", "sign")
    posted = client.post("/api/evaluate", json={"reference": planted.write_csv(), "top": 30}).json()
    assert posted["summary"][0]["edges"] == 30
    assert client.get("/api/evaluate").status_code == 404
    cisgraph.evaluate(own_workspace, planted, top=30)
    assert make_client(own_workspace).get("/api/evaluate").json() == posted


def test_a_reference_is_text_and_never_a_path(client, simulation, tmp_path):
    simulation.planted.write_csv(tmp_path / "planted.csv")
    answer = client.post("/api/evaluate", json={"reference": str(tmp_path / "planted.csv")})
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith("reference: Give a TF and a gene")


@pytest.mark.parametrize(
    "text", [" ", "\x00\x01", "a,b\n", "chr1\t5\t1\n", "chr1\t1\t5\n", '"', "gene,padj\n"]
)
@pytest.mark.parametrize("kind", [None, "table", "chip", "knockout"])
def test_unusable_text_is_refused(client, text, kind):
    assert client.post("/api/evaluate", json={"reference": text, "kind": kind}).status_code == 422
    body = {"reference": "tf,gene\nTF1,GENE1\n", "network": text}
    assert client.post("/api/evaluate", json=body).status_code == 422


def test_circuits(client, workspace):
    answer = client.get("/api/circuits", params={"population": "P1", "top": 5}).json()
    assert answer["items"] == cisgraph.circuits(workspace, population="P1", top=5).to_dict("records")
    assert client.get("/api/circuits", params={"population": "none"}).status_code == 404
