import pytest

import cisgraph
from cisgraph.exchange.external.endpoint import Endpoint, EndpointError
from cisgraph.exchange.external.paging import whole_answer
from cisgraph.simulate import simulate
from cisgraph.workspace.view import View

STUDY, MAIN = "urn:cisgraph:simulated/study", "urn:cisgraph:simulated/run/main"
FOREIGN = b"<urn:test:a> <urn:test:b> <urn:test:c> .\n"


def sizes(workspace):
    """The triples in each graph of the embedded store, by the name that it is published under."""
    counts = {}
    with View(workspace) as view:
        for quad in view.store:
            name = getattr(quad.graph_name, "value", STUDY)
            counts[name] = counts.get(name, 0) + 1
    return counts


def held(address, workspace):
    return {graph: Endpoint(address).count("?s ?p ?o", [graph]) for graph in sizes(workspace)}


@pytest.mark.parametrize("protocol", ["update", "graph store"])
def test_publishing_twice_sends_everything_once(workspace, store, protocol):
    options = {"graph_store": store.graph_store} if protocol == "graph store" else {}
    first, second = (cisgraph.publish(workspace, store.endpoint, **options) for _ in range(2))
    assert (
        held(store.endpoint, workspace)
        == sizes(workspace)
        == dict(zip(first.graph, first.triples, strict=True))
    )
    assert (first.sent >= first.triples).all() and (second.sent == 0).all()
    query = "SELECT ?tf ?gene ?sign { ?edge cg:tf/rdfs:label ?tf ; cg:gene/rdfs:label ?gene ; cg:sign ?sign }"
    there = whole_answer(Endpoint(store.endpoint), query, [STUDY, MAIN], ["tf", "gene", "sign"])
    edges = cisgraph.open(workspace).result().edges
    assert set(there.rows()) == set(zip(edges.tf, edges.gene, edges.sign, strict=True))


def test_a_replaced_run_and_a_removed_import_leave_nothing_behind(own_workspace, store, tmp_path):
    (tmp_path / "facts.nt").write_bytes(
        FOREIGN + '<urn:test:a> <urn:test:b> "\\"é\\\\u0041 } #\\n" .'.encode()
    )
    cisgraph.import_file(own_workspace, tmp_path / "facts.nt")
    cisgraph.publish(own_workspace, store.endpoint)
    found = Endpoint(store.endpoint).select("SELECT ?o { <urn:test:a> ?p ?o FILTER(isLiteral(?o)) }", [STUDY])
    assert found.item() == '"é\\u0041 } #\n'
    before = sizes(own_workspace)
    cisgraph.remove_import(own_workspace, "facts")
    cisgraph.run(own_workspace, own_workspace, deviation=0)
    cisgraph.publish(own_workspace, store.endpoint, graph_store=store.graph_store)
    assert held(store.endpoint, own_workspace) == sizes(own_workspace)
    assert all(sizes(own_workspace)[graph] < before[graph] for graph in before)


def test_an_interruption_at_any_write_is_mended_by_repeating(workspace, own_workspace, relay):
    """The two workspaces differ in their run, so publishing either replaces the other's."""
    cisgraph.run(own_workspace, own_workspace, deviation=0)
    options = {"graph_store": relay.graph_store, "batch": 3000}
    cisgraph.publish(workspace, relay.endpoint, **options)
    for allowed in range(100):
        relay.seen.clear()
        relay.rule = lambda request, allowed=allowed: (
            (500, {}, b"gone") if sum(each.path != "/query" for each in relay.seen) > allowed else None
        )
        try:
            cisgraph.publish(own_workspace, relay.endpoint, **options)
            break
        except EndpointError:
            relay.rule = lambda request: None
        for each in (own_workspace, workspace) if allowed % 2 else (workspace,):
            cisgraph.publish(each, relay.endpoint, **options)
            assert held(relay.endpoint, each) == sizes(each)
    assert 5 < allowed < 99


def test_batches_are_bounded_and_shrink_for_a_server_that_wants_less(workspace, relay):
    relay.rule = lambda request: (413, {}, b"") if request.body.count(b"\n") > 300 else None
    cisgraph.publish(workspace, relay.endpoint, graph_store=relay.graph_store, batch=1000)
    lines = [request.body.count(b"\n") for request in relay.seen]
    assert [count for count in lines if count > 300] == [1000, 500]
    assert held(relay.endpoint, workspace) == sizes(workspace)


def test_triples_lost_at_the_server_are_sent_again(workspace, oxigraph):
    cisgraph.publish(workspace, oxigraph.endpoint)
    Endpoint(oxigraph.endpoint).update(f"DELETE WHERE {{ GRAPH <{MAIN}> {{ ?edge a ?class }} }}")
    assert list(cisgraph.publish(workspace, oxigraph.endpoint).sent > 0) == [False, True]
    assert held(oxigraph.endpoint, workspace) == sizes(workspace)


def test_a_server_that_drops_uploads_is_found_out(workspace, relay):
    relay.rule = lambda request: (204, {}, b"") if "TF_inclusion" in request.text else None
    with pytest.raises(EndpointError, match="triples sent to"):
        cisgraph.publish(workspace, relay.endpoint)


def test_other_peoples_triples_are_deleted_only_on_request(own_workspace, oxigraph):
    store = Endpoint(oxigraph.endpoint)
    cisgraph.publish(own_workspace, oxigraph.endpoint)
    store.insert(MAIN, FOREIGN)
    cisgraph.publish(own_workspace, oxigraph.endpoint)
    cisgraph.run(own_workspace, own_workspace, deviation=0)
    with pytest.raises(EndpointError, match="did not put there"):
        cisgraph.publish(own_workspace, oxigraph.endpoint)
    assert store.count("<urn:test:a> ?p ?o", [MAIN]) == 1
    cisgraph.publish(own_workspace, oxigraph.endpoint, replace=True)
    assert held(oxigraph.endpoint, own_workspace) == sizes(own_workspace)


def test_another_study_of_the_same_name_is_replaced_only_on_request(own_workspace, oxigraph, tmp_path, cli):
    cisgraph.run(own_workspace, own_workspace, name="extra")
    cisgraph.publish(own_workspace, oxigraph.endpoint)
    other = cisgraph.run(simulate(tmp_path / "study", "tiny", seed=1).study_file, tmp_path / "other").path
    refused = cli("publish", other, "--endpoint", oxigraph.endpoint)
    assert refused.exit_code == 1 and "another version" in refused.stderr
    assert held(oxigraph.endpoint, own_workspace) == sizes(own_workspace)
    assert cli("publish", other, "--endpoint", oxigraph.endpoint, "--replace").exit_code == 0
    assert held(oxigraph.endpoint, own_workspace) == dict.fromkeys(sizes(own_workspace), 0) | sizes(other)
