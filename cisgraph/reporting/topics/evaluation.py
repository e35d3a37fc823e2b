"""An evaluation against reference networks."""

from collections.abc import Mapping, Sequence

import polars as pl

from cisgraph.reporting.cards import Card, Section, figure, first_of, notes, table
from cisgraph.reporting.figures import palette
from cisgraph.reporting.figures.axes import Axis
from cisgraph.reporting.figures.bars import Estimate, intervals
from cisgraph.reporting.figures.scatter import Curve, curves
from cisgraph.reporting.numbers import percent
from cisgraph.reporting.source import Source

Tables = Mapping[str, pl.DataFrame]
_OWN = "score"
_MOST_TFS = 12


def stored(source: Source) -> list[Section]:
    """The run's last evaluation, if it has one."""
    from cisgraph.evaluation.stored import stored_evaluation

    found = stored_evaluation(source.view, source.run.name)
    return [] if found is None else sections(source, found.tables, found.notes)


def sections(source: Source, tables: Tables, sentences: Sequence[str]) -> list[Section]:
    """One for each reference, then what holds for them all."""
    shown = []
    for reference in tables["summary"]["reference"].unique(maintain_order=True):
        own = {
            name: rows.filter(reference=reference).drop("reference")
            for name, rows in tables.items()
            if "reference" in rows
        }
        shown.append(Section(f"Evaluation against {reference}", _cards(source, own)))
    return [
        *shown,
        Section("", [_by_expression(source, tables), notes("Notes on the evaluation", sentences)]),
    ]


def _cards(source: Source, tables: Tables) -> list[Card | None]:
    summary = table(tables["summary"], source.links, empty="The reference shares no pair with this study.")
    return [
        _lift(tables["summary"]),
        _precision_recall(tables["curves"]),
        Card("The score beside its baselines", summary, wide=True),
        _signs(tables["signs"]),
        _per_tf(source, tables["tfs"]),
        Card("Sensitivity to the threshold", table(tables["thresholds"], source.links), wide=True),
    ]


def _lift(summary: pl.DataFrame) -> Card | None:
    rows = summary.filter(pl.col("lift").is_finite())
    if rows.is_empty():
        return None
    estimates = [
        Estimate(f"{ranking}, {edges:,} edges", lift, low, high, ranking == _OWN)
        for ranking, edges, lift, low, high in rows.fill_nan(None)
        .select("ranking", "edges", "lift", "lift_low", "lift_high")
        .rows()
    ]
    caption = (
        "Known edges found, over those that the fame of the TF and of the gene alone would predict, with "
        "bootstrap intervals. A ranking that knows nothing of the pair gets 1."
    )
    return figure("Lift", intervals(estimates, "Lift", chance=1), caption)


def _precision_recall(points: pl.DataFrame) -> Card | None:
    points = points.fill_nan(None).drop_nulls(["precision", "recall"]).filter(pl.col("recall") > 0)
    if points.is_empty():
        return None
    lines = [
        Curve(
            str(ranking),
            rows.select("recall", "precision").rows(),
            palette.ACCENT if ranking == _OWN else palette.series(index),
            ranking == _OWN,
        )
        for index, ((ranking,), rows) in enumerate(points.group_by("ranking", maintain_order=True))
    ]
    x = Axis.over("Recall", points["recall"], zero=True, written=percent)
    y = Axis.over("Precision", points["precision"], log=True, written=percent)
    caption = "References hold few of the true edges, so precision is low for every ranking: compare them."
    return figure("Precision and recall", curves(lines, x, y), caption)


def _signs(signs: pl.DataFrame) -> Card | None:
    rows = signs.fill_nan(None).drop_nulls("balanced_accuracy")
    if rows.is_empty():
        return None
    estimates = [
        Estimate(
            f"{row['ranking']}, {row['subset']} ({row['edges']:,})",
            row["balanced_accuracy"],
            row["balanced_low"],
            row["balanced_high"],
            row["ranking"] == _OWN,
        )
        for row in rows.to_dicts()
    ]
    first = rows.row(0, named=True)
    caption = (
        f"One sign for all scores 0.5. In the first row, {percent(first['agreement'])} of signs agree, "
        f"and always answering activation would get {percent(first['activation_share'])}."
    )
    return figure("Are the signs right?", intervals(estimates, "Balanced accuracy", chance=0.5), caption)


def _per_tf(source: Source, tfs: pl.DataFrame) -> Card:
    rows = tfs.filter(ranking=_OWN).sort("pvalue", "tf", nulls_last=True)
    body = table(
        rows.head(_MOST_TFS), source.links, ("tf", "edges", "known", "fold_enrichment", "pvalue", "fdr")
    )
    return Card("Enrichment per TF", body, first_of(_MOST_TFS, len(rows), "TFs"))


def _by_expression(source: Source, tables: Tables) -> Card | None:
    if (rows := tables.get("expression")) is None or rows.is_empty():
        return None
    wide = rows.pivot("tenth", index=["ranking", "population"], values="share").head(60)
    caption = "The share of the top, middle and bottom tenth of genes, by expression, that have a regulator."
    return Card("Recovery by expression", table(wide, source.links), caption)
