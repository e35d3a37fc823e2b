import shutil
from urllib.parse import quote

import pytest
import rdflib

import cisgraph

TURTLE = {"Accept": "text/turtle"}
ODD_NAMES = {"TF1": "<script>/x", "TF2": "a\"} DROP {'b", "TF3": "=A1 δ%2F?#"}


def items(client, path, **parameters):
    return client.get(path, params={"limit": 9999, **parameters}).json()["items"]


def test_search_puts_whole_names_first(client):
    found = [row["name"] for row in items(client, "/api/search", q=" gene1 ")]
    assert found[0] == "GENE1"
    assert set(found) == {row["name"] for row in items(client, "/api/genes") if "GENE1" in row["name"]}
    assert items(client, "/api/search", q=".*") == []


def test_a_gene_counts_its_edges(client, edge_table):
    tf = edge_table["tf"][0]
    gene = client.get(f"/api/tfs/{tf.lower()}").json()
    signs = edge_table.filter(tf=tf)["sign"].to_list()
    assert (gene["name"], gene["targets"]) == (tf, len(signs))
    assert gene["targets_by_sign"] == {sign: signs.count(sign) for sign in gene["targets_by_sign"]}
    assert list(gene["profile"]) == client.get("/api/runs/main").json()["populations"]
    assert client.get("/api/tfs/GENE1").status_code == 404


def test_ranges_are_half_open(client):
    name, chrom, start, end, *_ = items(client, "/api/regions")[0].values()

    def finds(first, last):
        found = items(client, "/api/regions", within=f"{chrom.removeprefix('chr')}:{first:,}-{last:,}")
        return name in [row["name"] for row in found]

    assert finds(end - 1, end + 5) and finds(start - 5, start + 1)
    assert not finds(end, end + 5) and not finds(start - 5, start)
    assert {"kind": "region", "name": name}.items() <= items(client, "/api/search", q=name)[-1].items()
    assert client.get("/api/regions?within=chr1").status_code == 422


def test_a_region_lists_what_its_evidence_names(client):
    row = next(row for row in items(client, "/api/evidence") if row["region"])
    region = client.get(f"/api/regions/{row['region']}").json()
    assert row["tf"] in region["tfs"]
    assert row["gene"] in [near["gene"] for near in region["genes"]]


def test_a_pattern_counts_its_genes_and_edges(client, edge_table):
    name = edge_table["gene_pattern"][0]
    pattern = client.get(f"/api/patterns/{name}").json()
    assert pattern["genes"] == len(items(client, "/api/genes", pattern=name))
    assert pattern["edges"] == len(edge_table.filter(gene_pattern=name))
    assert "".join(map(str, pattern["levels"].values())) == name


def test_things_are_json_rdf_or_a_page(client, edge_table):
    tf, gene, pattern = edge_table.select("tf", "gene", "gene_pattern").row(0)
    region = items(client, "/api/regions")[0]["name"]
    for api, page in {
        f"/api/genes/{gene}": f"/gene/{gene}",
        f"/api/regions/{region}": f"/region/{region}",
        f"/api/patterns/{pattern}": f"/pattern/{pattern}",
        f"/api/edges/{tf}/{gene}": f"/edge?tf={tf}&gene={gene}",
    }.items():
        iri = rdflib.URIRef(client.get(api).json()["iri"])
        for address in (api, page):
            graph = rdflib.Graph().parse(data=client.get(address, headers=TURTLE).text, format="turtle")
            assert (iri, rdflib.RDF.type, None) in graph
        shown = client.get(api, headers={"Accept": "text/html,*/*;q=0.8"}, follow_redirects=False)
        assert shown.status_code == 303
        assert shown.headers["location"].startswith(page)


def test_a_run_has_its_provenance(client):
    checksums = {each["sha256"] for each in client.get("/api/runs/main").json()["inputs"]}
    graph = rdflib.Graph().parse(data=client.get("/api/runs/main", headers=TURTLE).text, format="turtle")
    assert checksums <= set(map(str, graph.objects()))
    assert len(checksums) > 3


@pytest.fixture(scope="module")
def odd_workspace(simulation, tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    study = shutil.copytree(simulation.study_file.parent, folder / "study")
    for path in study.glob("*.t[sx][vt]"):
        rows = [line.split("\t") for line in path.read_text().splitlines()]
        path.write_text("".join("\t".join(ODD_NAMES.get(cell, cell) for cell in row) + "\n" for row in rows))
    return cisgraph.run(study / "study.toml", folder / "workspace").path


def test_any_name_is_just_a_name(make_client, odd_workspace, edge_table):
    client = make_client(odd_workspace)
    for plain, odd in ODD_NAMES.items():
        targets = len(edge_table.filter(tf=plain))
        address = f"/api/genes/{quote(odd, safe='')}"
        if "%" not in odd:  # The test client would decode it twice.
            assert client.get(address).json()["targets"] == targets > 0
            graph = rdflib.Graph().parse(data=client.get(address, headers=TURTLE).text, format="turtle")
            assert rdflib.Literal(odd) in graph.objects()
        assert items(client, "/api/search", q=odd)[0]["name"] == odd
        assert len(items(client, "/api/edges", tf=odd)) == targets
        rows = client.get("/api/examples/targets", params={"tf": odd}).json()["results"]["bindings"]
        assert [row["tf"]["value"] for row in rows] == [odd] * targets
    assert "\n'=A1" in client.get("/api/tfs?format=tsv").text
