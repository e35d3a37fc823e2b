import pyoxigraph as ox
import pytest
import rdflib
from rdflib.namespace import VOID

from cisgraph.workspace.view import View

COUNT = "SELECT (COUNT(*) AS ?n) WHERE { ?edge a cg:Edge }"
DIRECT = {"Content-Type": "application/sparql-query"}


def count(response):
    assert response.status_code == 200, response.text
    return int(response.json()["results"]["bindings"][0]["n"]["value"])


@pytest.fixture(scope="module")
def iris(workspace):
    with View(workspace) as view:
        return view.iris


def test_get_and_both_posts_see_the_latest_run(client, edge_table):
    responses = [
        client.get("/sparql", params={"query": COUNT}),
        client.post("/sparql", data={"query": COUNT}),
        client.post("/sparql/", content=COUNT, headers=DIRECT),
    ]
    assert [count(each) for each in responses] == [len(edge_table)] * 3


def test_datasets(client, iris, edge_table):
    def edges(where="?edge a cg:Edge", clauses="", **parameters):
        query = f"SELECT (COUNT(*) AS ?n) {clauses} WHERE {{ {where} }}"
        named = {name.replace("_", "-") + "-uri": iri for name, iri in parameters.items()}
        return count(client.get("/sparql", params={"query": query, **named}))

    run, every = iris.of("run", "main"), len(edge_table)
    labelled, in_graph = "?edge cg:tf/rdfs:label ?name", "GRAPH ?run { ?edge a cg:Edge }"
    assert edges(clauses=f"FROM <{run}>") == edges(default_graph=[run, run]) == every
    assert edges(clauses="FROM <urn:none>") == edges(default_graph="urn:none") == 0
    assert edges(clauses="FROM <urn:none>", default_graph=run) == every
    assert edges(labelled, default_graph=run) == 0
    assert edges(labelled, default_graph=[run, iris.study]) == edges(labelled) == every
    assert edges(in_graph) == edges(in_graph, named_graph=run) == every
    assert edges(in_graph, default_graph=run) == edges(named_graph=run) == 0


@pytest.mark.parametrize(
    "media_type",
    ["application/sparql-results+json", "application/sparql-results+xml", "text/tab-separated-values"],
)
def test_result_formats(client, media_type):
    query, accept = 'SELECT ("δ\\t\\"" AS ?x) {}', {"Accept": f"text/csv;q=0.5, {media_type}"}
    response = client.post("/sparql", data={"query": query}, headers=accept)
    assert response.headers["content-type"].startswith(media_type)
    [row] = ox.parse_query_results(response.content, ox.QueryResultsFormat.from_media_type(media_type))
    assert row["x"].value == 'δ\t"'


@pytest.mark.parametrize(
    "media_type", ["text/turtle", "application/n-triples", "application/rdf+xml", "application/ld+json"]
)
def test_rdf_formats(client, media_type):
    query = "CONSTRUCT { <s> rdfs:label 'δ' } {}"
    response = client.post("/sparql", data={"query": query}, headers={"Accept": media_type})
    graph = rdflib.Graph().parse(data=response.content, format=media_type)
    assert [(str(s), str(o)) for s, _, o in graph] == [("http://localhost/s", "δ")]


def test_an_answer_larger_than_a_frame_comes_whole(client):
    response = client.get("/sparql", params={"query": "SELECT * { ?s ?p ?o }"})
    triples = count(client.get("/sparql", params={"query": "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"}))
    assert len(response.content) == int(response.headers["content-length"]) > 1_000_000
    assert len(response.json()["results"]["bindings"]) == triples


@pytest.mark.parametrize(
    ("status", "method", "sent"),
    [
        (400, "GET", {"params": {"query": "ASK {"}}),
        (400, "GET", {"params": {"query": ["ASK {}", "ASK {}"]}}),
        (400, "GET", {"params": {"query": "ASK {}", "default-graph-uri": "no iri"}}),
        (400, "GET", {"params": {"query": "ASK {}", "format": "excel"}}),
        (400, "GET", {"params": {"query": "ASK " + "{" * 5000 + "}" * 5000}}),
        (400, "POST", {"data": {"query": "CLEAR ALL"}}),
        (400, "POST", {"content": b"ASK {} # \xff", "headers": DIRECT}),
        (403, "POST", {"data": {"update": "CLEAR ALL"}}),
        (403, "POST", {"content": "CLEAR ALL", "headers": {"Content-Type": "application/sparql-update"}}),
        (404, "GET", {"params": {"query": "ASK {}", "run": "none"}}),
        (405, "PUT", {"params": {"query": "ASK {}"}}),
        (406, "GET", {"params": {"query": "ASK {}"}, "headers": {"Accept": "text/turtle"}}),
        (406, "GET", {"params": {"query": "DESCRIBE <urn:x>"}, "headers": {"Accept": "text/csv"}}),
        (413, "POST", {"content": iter([b" " * 1_000_000] * 5), "headers": DIRECT}),
        (415, "POST", {"content": "ASK {}", "headers": {"Content-Type": "text/plain"}}),
    ],
)
def test_bad_requests(client, status, method, sent):
    response = client.request(method, "/sparql", **sent)
    assert (response.status_code, response.json()["status"]) == (status, status)
    assert response.headers["content-type"] == "application/problem+json"


def test_the_description_counts_what_queries_find(client):
    graph = rdflib.Graph().parse(data=client.get("/sparql").text, format="turtle")
    [default] = graph.subjects(VOID.sparqlEndpoint)
    stated = {"?s ?p ?o": graph.value(default, VOID.triples)}
    for partition in graph.objects(default, VOID.classPartition):
        stated[f"?s a <{graph.value(partition, VOID['class'])}>"] = graph.value(partition, VOID.entities)
    assert len(stated) == 5
    for where, size in stated.items():
        query = f"SELECT (COUNT(*) AS ?n) {{ {where} }}"
        assert count(client.get("/sparql", params={"query": query})) == int(size), where
