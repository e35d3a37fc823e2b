"""The endpoint's service description, with VoID statistics of what it serves."""

from collections.abc import Iterator

import pyoxigraph as ox

from cisgraph.ontology.terms import CG, GENE, PREFIXES, REGION
from cisgraph.version import __version__
from cisgraph.workspace.view import View

_PREFIXES = PREFIXES | {
    "sd": "http://www.w3.org/ns/sparql-service-description#",
    "formats": "http://www.w3.org/ns/formats/",
}
_FORMATS = ["Turtle", "N-Triples", "N-Quads", "TriG", "JSON-LD", "RDF_XML"]
_FORMATS += [f"SPARQL_Results_{name}" for name in ("JSON", "XML", "CSV", "TSV")]


def describe(view: View, endpoint: str, media_type: str, federates: bool) -> bytes:
    prefixes = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in _PREFIXES.items())
    turtle = prefixes + "\n".join([*_service(view, endpoint, federates), *_data(view, endpoint)])
    triples = ox.parse(turtle, ox.RdfFormat.TURTLE)
    return ox.serialize(triples, format=ox.RdfFormat.from_media_type(media_type), prefixes=_PREFIXES) or b""


def _service(view: View, endpoint: str, federates: bool) -> Iterator[str]:
    yield f"""<{endpoint}> a sd:Service ; sd:endpoint <{endpoint}> ; rdfs:label "cisgraph {__version__}" ;
        sd:supportedLanguage sd:SPARQL11Query ;
        sd:resultFormat {", ".join(f"formats:{name}" for name in _FORMATS)} ;
        {"sd:feature sd:BasicFederatedQuery ;" * federates}
        sd:defaultDataset <{endpoint}#dataset> .
        <{endpoint}#dataset> a sd:Dataset ; sd:defaultGraph <{endpoint}#default> ."""
    for number, run in enumerate(view.run_names):
        named, graph = f"<{endpoint}#named{number}>", f"<{endpoint}#graph{number}>"
        yield f"""<{endpoint}#dataset> sd:namedGraph {named} .
            {named} a sd:NamedGraph ; sd:name <{view.iris.of("run", run)}> ; sd:graph {graph} .
            {graph} a sd:Graph, void:Dataset ; dcterms:title {ox.Literal(run)} ;
            void:triples {sum(part.triples for part in view.parts if part.run == run)} ."""


def _data(view: View, endpoint: str) -> Iterator[str]:
    """The default graph as a query sees it: the study and its latest run."""
    latest, genes = view.run_names[-1:], view.study.table("genes")
    sizes = {GENE: len(genes), "cg:TF": genes["is_tf"].sum(), REGION: len(view.study.table("regions"))}
    if latest:
        sizes["cg:Edge"] = view.run().record["summary"]["counts"]["edges"]
    yield f"""<{endpoint}#default> a sd:Graph, void:Dataset ; dcterms:title {ox.Literal(view.study.name)} ;
        void:sparqlEndpoint <{endpoint}> ; void:uriSpace {ox.Literal(view.iris.base)} ;
        void:vocabulary <{CG.removesuffix("#")}>, <{PREFIXES["prov"]}> ;
        void:rootResource <{view.iris.study}> ;
        void:exampleResource <{view.iris.of("gene", genes["name"][0])}> ;
        void:triples {sum(part.triples for part in view.parts if part.run in (None, *latest))} ."""
    for number, (kind, size) in enumerate(sizes.items()):
        yield f"""<{endpoint}#default> void:classPartition <{endpoint}#class{number}> .
            <{endpoint}#class{number}> void:class {kind} ; void:entities {size} ."""
