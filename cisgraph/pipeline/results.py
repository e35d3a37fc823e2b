"""A network as the tables and triples that a run stores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from cisgraph.inference.edges import PAIR
from cisgraph.inference.network import Network
from cisgraph.inference.ranking import Ranking
from cisgraph.ontology import run_graph
from cisgraph.ontology.entities import Entities
from cisgraph.ontology.triples import Block
from cisgraph.pipeline.scope import marked
from cisgraph.study import Study

_FIRST = ["tf", "gene", "sign", "score", "method", "findr_score"]


def result_tables(network: Network, ranking: Ranking) -> dict[str, pl.DataFrame]:
    """Edges best first, their evidence, and what later questions about the run need."""
    study, regulus, findr = network.study, network.regulus, network.findr
    tables = {"links": network.candidates.links, "sites": network.candidates.sites}
    edges, evidence = network.edges.hstack(ranking.columns), network.evidence.drop("link", "site")
    if regulus is None:
        genes = regions = None
        edges = edges.with_columns(constant_tf=False)
    else:
        tables |= {"gene_patterns": regulus.genes.table(), "region_patterns": regulus.regions.table()}
        genes, regions = tables["gene_patterns"]["pattern"], tables["region_patterns"]["pattern"]
        edges = edges.with_columns(constant_tf=marked(regulus.genes.constant, "tf") & (pl.col("regions") > 0))
    of_pair = {"tf_pattern": _looked_up(genes, "tf"), "gene_pattern": _looked_up(genes, "gene")}
    edges = _named(edges.with_columns(**of_pair), study)
    explained = [name for name in ranking.columns.columns if name not in (*_FIRST, "fdr")]
    edges = edges.select(*_FIRST, pl.exclude(*_FIRST, *explained), *explained)
    tables["edges"] = edges.sort("score", "tf", "gene", descending=[True, False, False])
    tables["evidence"] = _named(
        evidence.with_columns(**of_pair, region_pattern=_looked_up(regions, "region")), study
    )
    if findr is not None and network.findr_targets is not None and network.anchor_pairs is not None:
        tables["anchor_pairs"] = network.anchor_pairs
        tables["anchors"] = _named(findr.anchors, study)
        tables["findr_tests"] = _named(network.findr_targets.sort(*PAIR, "anchor"), study)
    return tables


def _looked_up(values: pl.Series | None, column: str) -> pl.Expr:
    return pl.lit(None, pl.String) if values is None else pl.lit(values).gather(pl.col(column))


def _named(table: pl.DataFrame, study: Study) -> pl.DataFrame:
    """Put names in place of row numbers, which move to columns that end in _row."""
    anchors = (study.regions if study.ernas is None else study.ernas)["name"]
    names = {"tf": study.genes["name"], "gene": study.genes["name"], "region": study.regions["name"]}
    names |= {"anchor": anchors, "swapped_anchor": anchors}
    numbered = [column for column in names if column in table.columns]
    return table.with_columns(
        *(_looked_up(names[column], column).alias(column) for column in numbered),
        pl.col(numbered).name.suffix("_row"),
    )


def result_blocks(
    tables: Mapping[str, pl.DataFrame], record: Mapping[str, Any], entities: Entities
) -> list[Block]:
    """The triples of the run's named graph."""
    run = record["name"]
    blocks = [
        *run_graph.provenance_blocks(record, entities.iris),
        *run_graph.edge_blocks(tables["edges"].sort("tf_row", "gene_row"), entities, run),
        *run_graph.evidence_blocks(tables["evidence"], tables.get("findr_tests"), entities, run),
    ]
    if "gene_patterns" in tables:
        genes, regions = (tables[name].with_row_index("row") for name in ("gene_patterns", "region_patterns"))
        live = genes.filter(~pl.col("pattern").str.starts_with("0"))
        linked = regions[np.unique(tables["links"]["region"].to_numpy())]
        blocks += run_graph.pattern_blocks(live, linked, entities, run)
    return blocks
