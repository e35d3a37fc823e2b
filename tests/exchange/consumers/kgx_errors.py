"""What the KGX validator finds in each folder given, with the Biolink model of the installed package."""

import json
import sys
from importlib.resources import files

import offline  # noqa: F401

# isort: split
import bmt
from linkml_runtime import SchemaView

MODEL = SchemaView(str(files("biolink_model") / "schema" / "biolink_model.yaml"))


def _local_toolkit(self, *_, **__):
    self.view, self.pmap = MODEL, {}


def check(folder):
    inputs = [f"{folder}/nodes.tsv", f"{folder}/edges.tsv"]
    errors = validate(inputs, "tsv", None, f"{folder}/report.json")
    transformer = Transformer()
    transformer.transform({"filename": inputs, "format": "tsv"})
    edges = [data for _, _, data in transformer.store.graph.edges(data=True)]
    enums = {
        "object_aspect_qualifier": "GeneOrGeneProductOrChemicalEntityAspectEnum",
        "object_direction_qualifier": "DirectionQualifierEnum",
        "knowledge_level": "KnowledgeLevelEnum",
        "agent_type": "AgentTypeEnum",
    }
    unlisted = {
        edge[slot]
        for slot, enum in enums.items()
        for edge in edges
        if slot in edge and edge[slot] not in MODEL.get_enum(enum).permissible_values
    }
    return {"errors": errors, "edges": len(edges), "unlisted": sorted(unlisted)}


if __name__ == "__main__":
    bmt.Toolkit.__init__ = _local_toolkit  # kgx makes a toolkit as it is imported.
    from kgx import config

    prefixes = json.loads(
        (files("biolink_model") / "prefixmaps" / "biolink-model-prefix-map.json").read_text()
    )
    config.jsonld_context_map.update(biolink=prefixes, monarch_context={}, obo_context={})
    from kgx.cli.cli_utils import validate
    from kgx.transformer import Transformer

    print("\n" + json.dumps([check(folder) for folder in sys.argv[1:]]))
