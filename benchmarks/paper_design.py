"""The Regulus paper's design on Oxigraph, as the baseline of `benchmarks.whole_run`.

One bulk load of the live, bound regions with Region_closest and TF_inclusion as nodes, one join query, a
memoised Python filter, and one load of the edges. Reading, patterns and intervals are taken from a
finished run and are not timed, nor is writing the first N-Triples.
"""

import time
from collections import defaultdict
from functools import cache
from pathlib import Path

import polars as pl
import pyoxigraph as ox

from cisgraph.inference.regulus.constraints import SIGNS
from cisgraph.ontology.entities import Entities
from cisgraph.ontology.terms import CG, PREFIXES
from cisgraph.ontology.triples import Block, node, render, row_node, text, typed
from cisgraph.pipeline.constraint_table import constraint_table
from cisgraph.workspace.view import View

JOIN = """
SELECT ?tf ?region ?gene ?tfPattern ?regionPattern ?genePattern WHERE {
  ?closest cg:nextToGene ?gene ; cg:nextToRegion ?region ; cg:distance ?distance .
  FILTER(?distance <= %d)
  ?gene cg:pattern ?genePattern .
  ?region cg:pattern ?regionPattern .
  ?inclusion cg:inRegion ?region ; cg:ofTf ?tf .
  ?tf cg:pattern ?tfPattern .
  FILTER(?tf != ?gene)
}
"""


def _study_triples(view: View) -> bytes:
    run, entities = view.run(), Entities.of(view.study.whole)
    links, sites = run.table("links").with_row_index(), run.table("sites").with_row_index()
    genes, regions = (run.table(name).with_row_index("row") for name in ("gene_patterns", "region_patterns"))
    region, pattern = row_node(entities.regions, "region"), {"cg:pattern": text("pattern")}
    closest = {
        "cg:nextToGene": row_node(entities.genes, "gene"),
        "cg:nextToRegion": region,
        "cg:distance": typed("distance", "integer"),
    }
    inclusion = {"cg:inRegion": region, "cg:ofTf": row_node(entities.genes, "tf")}
    return render(
        [
            Block(links, node(entities.iris.prefix("closest"), pl.col("index")), closest),
            Block(sites, node(entities.iris.prefix("inclusion"), pl.col("index")), inclusion),
            Block(
                genes.filter(~pl.col("pattern").str.contains("0")), row_node(entities.genes, "row"), pattern
            ),
            Block(regions[links["region"].unique()], row_node(entities.regions, "row"), pattern),
        ]
    )


def run_paper_design(workspace: Path, scratch: Path) -> tuple[dict[str, float], int]:
    """The seconds of each stage, and the number of edges."""
    with View(workspace) as view:
        settings, document = view.run().settings, _study_triples(view)
    costs = constraint_table(settings).costs(settings.region_constraint).tolist()

    @cache
    def signs_of(*patterns: str) -> list[str]:
        cells = [costs[int(tf)][int(region)][int(gene)] for tf, region, gene in zip(*patterns, strict=True)]
        return [
            sign for at, sign in enumerate(SIGNS) if sum(cell[at] for cell in cells) <= settings.deviation
        ]

    clock = [time.perf_counter()]
    store = ox.Store(scratch)
    store.bulk_load(document, ox.RdfFormat.N_TRIPLES)
    clock.append(time.perf_counter())

    edges = defaultdict(list)
    for tf, region, gene, of_tf, of_region, of_gene in store.query(
        JOIN % settings.max_distance, prefixes=PREFIXES
    ):
        for sign in signs_of(of_tf.value, of_region.value, of_gene.value):
            edges[tf, gene].append((sign, region))
    clock.append(time.perf_counter())

    lines = []
    for number, ((tf, gene), evidence) in enumerate(edges.items()):
        edge, signs = f"<urn:edge:{number}>", {sign for sign, _ in evidence}
        sign = signs.pop() if len(signs) == 1 else "ambiguous"
        lines += [f"{edge} <{CG}tf> {tf} .", f"{edge} <{CG}gene> {gene} .", f'{edge} <{CG}sign> "{sign}" .']
        lines += [f"{edge} <{CG}evidence> {region} ." for _, region in evidence]
    store.bulk_load("\n".join(lines), ox.RdfFormat.N_TRIPLES, to_graph=ox.NamedNode("urn:run"))
    clock.append(time.perf_counter())
    stages = ("load", "query and filter", "load edges")
    return {stage: clock[at + 1] - clock[at] for at, stage in enumerate(stages)}, len(edges)
