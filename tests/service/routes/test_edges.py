import io
import random

import polars as pl
import pyoxigraph as ox
import pytest

from cisgraph.service import tables


def pairs(rows):
    return [(row["tf"], row["gene"]) for row in rows]


@pytest.mark.parametrize("seed", range(40))
def test_filters_and_order_agree_with_a_plain_loop(client, edge_table, seed):
    chance, rows = random.Random(seed), edge_table.to_dicts()
    one, other = chance.sample(rows, 2)
    choices = {
        "tf": ([one["tf"], other["tf"].lower()], lambda row: row["tf"] in (one["tf"], other["tf"])),
        "gene": ([one["gene"]] * 2, lambda row: row["gene"] == one["gene"]),
        "sign": (one["sign"], lambda row: row["sign"] == one["sign"]),
        "method": ("findr", lambda row: "findr" in row["method"]),
        "pattern": (one["gene_pattern"], lambda row: row["gene_pattern"] == one["gene_pattern"]),
        "tf_pattern": (one["tf_pattern"], lambda row: row["tf_pattern"] == one["tf_pattern"]),
        "min_score": (one["score"], lambda row: row["score"] >= one["score"]),
        "max_score": (other["score"], lambda row: row["score"] <= other["score"]),
        "max_fdr": (0.30001, lambda row: row["fdr"] is not None and row["fdr"] <= 0.30001),
        "min_findr_score": (0.50001, lambda row: (row["findr_score"] or 0) >= 0.50001),
    }
    chosen = dict(chance.sample(sorted(choices.items()), chance.randint(0, 3)))
    sort, offset = chance.choice(["-score", "gene", "-regions", "tf"]), chance.choice([0, 0, 3])
    expected = [row for row in rows if all(passes(row) for _, passes in chosen.values())]
    if sort != "-score":
        expected.sort(key=lambda row: row[sort.lstrip("-")], reverse=sort[0] == "-")
    given = {name: value for name, (value, _) in chosen.items()}
    page = client.get("/api/edges", params={**given, "sort": sort, "offset": offset, "limit": 20}).json()
    assert (page["total"], pairs(page["items"])) == (len(expected), pairs(expected[offset:][:20]))


def test_following_next_gives_every_edge_once(client, edge_table):
    rows, address = [], "/api/edges?limit=37"
    while address:
        response = client.get(address)
        rows += response.json()["items"]
        address = response.json()["next"]
        assert response.links.get("next", {}).get("url") == address
    assert pairs(rows) == pairs(edge_table.to_dicts())
    assert list(rows[0]) == edge_table.columns


def test_large_pages_are_written_in_pieces(client, workspace, edge_table, monkeypatch):
    monkeypatch.setattr(tables, "_LARGE_PAGE", 7)
    response = client.get("/api/edges", headers={"Accept": "text/tab-separated-values"})
    assert response.content == (workspace / "runs/main/edges.tsv").read_bytes()
    assert pairs(client.get("/api/edges?limit=99999").json()["items"]) == pairs(edge_table.to_dicts())


def test_no_edge_still_gives_a_header(client, edge_table):
    text = client.get("/api/edges?min_score=99&format=tsv").text
    assert pl.read_csv(io.StringIO(text), separator="\t").columns == edge_table.columns


@pytest.mark.parametrize("name", ["turtle", "ntriples", "jsonld", "rdfxml"])
def test_edges_as_rdf_are_triples_of_the_store(client, name):
    def triples(response):
        return set(ox.parse(response.content, ox.RdfFormat.from_media_type(response.headers["content-type"])))

    store = ox.Store()
    store.extend(triples(client.get("/api/edges", params={"limit": 5, "format": name})))
    assert len(list(store.query("SELECT * { ?edge a <urn:cisgraph:vocabulary#Edge> }"))) == 5
    facts = store.dump(format=ox.RdfFormat.N_TRIPLES, from_graph=ox.DefaultGraph()).decode()
    for fact in facts.splitlines():
        assert client.post("/sparql", data={"query": f"ASK {{ {fact} }}"}).json()["boolean"], fact


def test_an_edge_has_its_evidence(client, workspace, edge_table):
    tf, gene = edge_table.filter(method="regulus+findr").select("tf", "gene").row(0)
    written = pl.read_csv(workspace / "runs/main/evidence.tsv", separator="\t", infer_schema=False)
    regions = written.filter(tf=tf, gene=gene)["region"].to_list()
    edge = client.get(f"/api/edges/{tf}/{gene}").json()
    assert [row["region"] for row in edge["evidence"]] == regions
    assert pairs(edge["findr_tests"]) == [(tf, gene)]
    region = next(filter(None, regions))
    listed = client.get("/api/evidence", params={"region": region, "limit": 9999}).json()["items"]
    assert pairs(listed) == pairs(written.filter(region=region).to_dicts())


def test_the_network_has_the_best_neighbours_and_all_edges_among_them(client, edge_table):
    tf = edge_table["tf"][0]
    network = client.get(f"/api/network/{tf}?limit=3").json()
    neighbours = {*edge_table.filter(tf=tf)["gene"][:3], *edge_table.filter(gene=tf)["tf"][:3]}
    assert {node["name"]: node["depth"] for node in network["nodes"]} == dict.fromkeys(neighbours, 1) | {
        tf: 0
    }
    among = [pair for pair in pairs(edge_table.to_dicts()) if set(pair) <= neighbours | {tf}]
    assert pairs(network["edges"]) == among


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("/api/edges?tf=TF1x", 404, "Did you mean 'TF1'"),
        ("/api/edges?sort=scor", 422, "Did you mean 'score'"),
        ("/api/edges?sort=tf_row", 422, "no column"),
        ("/api/edges?target=GENE1", 422, "target"),
        ("/api/edges?min_score=nan", 422, "min_score"),
        ("/api/edges?run=other", 404, "no run"),
        ("/api/edges/GENE1/GENE2", 404, "no edge"),
        ("/api/nothing", 404, "Not Found"),
    ],
)
def test_mistakes_are_named(client, address, status, words):
    response = client.get(address)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert words in response.json()["detail"]
