"""The endpoint as other people's software uses it."""

import shutil
import subprocess

import pyoxigraph as ox
import pytest
import rdflib
import SPARQLWrapper
from rdflib.plugins.stores.sparqlstore import SPARQLStore

from cisgraph.ontology.terms import CG

WHERE = f"{{ ?edge <{CG}tf> ?node . ?node <{rdflib.RDFS.label}> ?tf }}"
TFS = f"SELECT DISTINCT ?tf WHERE {WHERE}"


@pytest.fixture
def tfs(edge_table):
    return set(edge_table["tf"])


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_sparqlwrapper(server, tfs, method):
    def ask(query, answer_format):
        wrapper = SPARQLWrapper.SPARQLWrapper(f"{server}/sparql", returnFormat=answer_format)
        wrapper.setMethod(method)
        wrapper.setQuery(query)
        return wrapper.queryAndConvert()

    assert {row["tf"]["value"] for row in ask(TFS, "json")["results"]["bindings"]} == tfs
    assert {each.firstChild.data for each in ask(TFS, "xml").getElementsByTagName("literal")} == tfs
    assert set(ask(TFS, "csv").decode().split()[1:]) == tfs
    assert len(ask(TFS, "tsv").split()) == len(tfs) + 1
    for answer_format in ("xml", "json-ld"):
        graph = ask(f"CONSTRUCT {{ ?node <urn:name> ?tf }} WHERE {WHERE}", answer_format)
        assert set(map(str, graph.objects())) == tfs


@pytest.mark.parametrize("method", ["GET", "POST", "POST_FORM"])
def test_rdflib(server, tfs, edge_table, method):
    store = SPARQLStore(f"{server}/sparql", method=method)
    graph = rdflib.Graph(store, rdflib.graph.DATASET_DEFAULT_GRAPH_ID)
    assert {str(row.tf) for row in graph.query(TFS)} == tfs
    assert len(list(graph.subjects(rdflib.RDF.type, rdflib.URIRef(CG + "Edge")))) == len(edge_table)


def test_rdflib_with_an_unnamed_graph(server, tfs):
    assert {str(row.tf) for row in rdflib.Graph(SPARQLStore(f"{server}/sparql")).query(TFS)} == tfs


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_curl(server, tfs):
    command = [
        "curl",
        "-sf",
        "-H",
        "Accept: text/csv",
        "--data-urlencode",
        f"query={TFS}",
        f"{server}/sparql",
    ]
    assert set(subprocess.check_output(command, text=True).split()[1:]) == tfs


def test_another_oxigraph_federates_into_it(server, tfs):
    local, known = ox.Store(), min(tfs)
    local.add(ox.Quad(ox.NamedNode("urn:drug"), ox.NamedNode("urn:targets"), ox.Literal(known)))
    query = f"SELECT DISTINCT ?drug ?tf {{ ?drug <urn:targets> ?tf SERVICE <{server}/sparql> {WHERE} }}"
    assert [(row["drug"].value, row["tf"].value) for row in local.query(query)] == [("urn:drug", known)]
