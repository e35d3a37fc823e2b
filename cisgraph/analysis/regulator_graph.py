"""Keep a run's key regulators in its graph, where queries and exports find them."""

import json
from collections.abc import Mapping
from typing import Any

import polars as pl

from cisgraph.errors import WorkspaceError
from cisgraph.ontology.terms import PREFIXES, Iris
from cisgraph.ontology.triples import Block, escaped, node, term, text, typed
from cisgraph.workspace.layout import Part
from cisgraph.workspace.view import Contents, View

_NAME = "regulators"
_TABLE = "regulators.parquet"
_NUMBERS = {
    "targets": ("cg:targetCount", "integer"),
    "coverage": ("cg:coverage", "double"),
    "specificity": ("cg:specificity", "double"),
    "pvalue": ("cg:enrichmentPvalue", "double"),
    "annotation_score": ("cg:annotationScore", "double"),
    "citations": ("cg:citationCount", "integer"),
}


def stored_regulators(view: View, run: str | None = None) -> tuple[pl.DataFrame, dict[str, Any]] | None:
    """The table that was last stored for a run, unselected rows included, and its options."""
    for part in _parts(view, view.run_part(run).name):
        return pl.read_parquet(view.folder(part) / _TABLE, glob=False), part.about
    return None


def store_regulators(view: View, run: str | None, scores: pl.DataFrame, options: Mapping[str, Any]) -> None:
    """Put the selected rows in the run's graph, in place of any earlier ones."""
    from cisgraph.workspace.transaction import writing

    part, before = view.run_part(run), stored_regulators(view, run)
    if before is not None and before[1] == options and before[0].equals(scores):
        return
    with writing(view.layout.root) as transaction:
        if part not in transaction.parts:
            raise WorkspaceError(f"The run {part.name!r} was replaced or removed meanwhile.")
        folder = transaction.new_folder()
        scores.write_parquet(folder / _TABLE)
        transaction.drop(_parts(transaction, part.name))
        blocks = _blocks(scores.filter("selected"), options, view.iris, part.name)
        transaction.add(folder, "analysis", _NAME, blocks, run=part.name, about=dict(options))


def _parts(contents: Contents, run: str) -> list[Part]:
    return [part for part in contents.of_kind("analysis") if (part.name, part.run) == (_NAME, run)]


def _blocks(selected: pl.DataFrame, options: Mapping[str, Any], iris: Iris, run: str) -> list[Block]:
    activity = iris.of("run", run, _NAME)
    rows = selected.with_columns(segment=escaped(selected["tf"]))
    properties = {
        "rdf:type": term("cg:Regulator"),
        "cg:tf": node(iris.prefix("gene"), pl.col("segment")),
        "cg:sign": text("sign"),
        "prov:wasGeneratedBy": node(activity),
        **{name: typed(column, kind) for column, (name, kind) in _NUMBERS.items() if column in rows},
    }
    path = [pl.col("segment")]
    if "pattern" in rows:
        properties["cg:pattern"] = text("pattern")
        path.append(pl.col("pattern"))
    regulator = node(iris.of("run", run, "regulator") + "/", pl.concat_str(path, separator="/"))
    blocks = [Block(rows, regulator, properties), *_provenance(activity, iris.of("run", run), options)]
    if "go_terms" in rows:
        terms = rows.with_columns(pl.col("go_terms").str.extract_all(r"GO:\d{7}")).explode("go_terms")
        go_term = node(PREFIXES["obo"], pl.col("go_terms").str.replace(":", "_"))
        blocks.append(Block(terms, regulator, {"cg:goTerm": go_term}))
    return blocks


def _provenance(activity: str, run: str, options: Mapping[str, Any]) -> list[Block]:
    values = [value if isinstance(value, str) else json.dumps(value) for value in options.values()]
    settings = pl.DataFrame({"name": list(options), "value": values})
    setting = node(activity + "/setting/", pl.col("name"))
    described = {"rdf:type": term("cg:RegulatorSelection"), "prov:wasInformedBy": node(run)}
    return [
        Block(settings.head(1), node(activity), described),
        Block(settings, node(activity), {"cg:setting": setting}),
        Block(settings, setting, {"rdfs:label": text("name"), "rdf:value": text("value")}),
    ]
