"""A methods paragraph that states the settings used, and the settings themselves."""

from typing import Any

import polars as pl
from markupsafe import Markup

from cisgraph.inference.ranking.formula import FORMULA
from cisgraph.reporting.cards import Card, table
from cisgraph.reporting.columns import plain
from cisgraph.reporting.numbers import bases, counted
from cisgraph.reporting.source import Source
from cisgraph.reporting.topics.inputs import input_files
from cisgraph.reporting.topics.network import confident_edges
from cisgraph.settings import FILE_SETTINGS, SECTIONS, Settings

_UNITS = {
    "counts": "counts, normalised by median-of-ratios size factors",
    "normalised": "normalised values",
    "log": "log2 values",
}
_ASSAYS = {"expression": "Expression", "activity": "Region activity", "erna": "Enhancer RNA"}
_ANCHORS = {
    "best": "the one most strongly linked to the TF was used",
    "median": "their median was used",
    "each": "each was used in turn",
}
_FORMS = {"A": "binary or continuous, whichever was better", "B": "binary", "C": "continuous"}


def cards(source: Source) -> list[Card]:
    text = Markup().join(Markup('<p class="paragraph">{}</p>').format(each) for each in paragraphs(source))
    return [Card("What was done", text, wide=True), _settings(source), input_files(source)]


def paragraphs(source: Source) -> list[str]:
    said = [[*_inputs(source), *_candidates(source)], _regulus(source), _findr(source), _edges(source)]
    return [" ".join(sentences) for sentences in said if sentences]


def _inputs(source: Source) -> list[str]:
    study, record = source.view.study, source.run.record
    assembly = f" on the {study.assembly} assembly" if study.assembly else ""
    return [
        f"The network was inferred with cisgraph {record['version']}{assembly}.",
        *(
            f"{_ASSAYS[name]} of {counted(len(matrix['samples']), 'sample')} "
            f"was given as {_UNITS[matrix['units']]}."
            for name, matrix in study.record["matrices"].items()
            if name in _ASSAYS
        ),
    ]


def _candidates(source: Source) -> list[str]:
    settings, said = source.settings, []
    if source.counts["candidates"]:
        said.append(
            f"A candidate was a TF, a region with one of its binding sites, and a gene within "
            f"{bases(settings['max_distance'])} of that region; there were {source.counts['candidates']:,}."
        )
    if settings["candidate_query"]:
        said.append("Candidates were chosen by a SPARQL query of the study's own.")
    if imports := source.run.record["imports"]:
        said.append(f"The graph also held imported data ({', '.join(each['name'] for each in imports)}).")
    limits = [
        counted(len(settings[name]), f"chosen {noun}")
        for name, noun in (("tfs", "TF"), ("genes", "gene"))
        if settings[name]
    ]
    limits += [f"genes with the pattern {settings['gene_pattern']}"] if settings["gene_pattern"] else []
    return [*said, f"The run was limited to {' and '.join(limits)}."] if limits else said


def _regulus(source: Source) -> list[str]:
    if not source.run.populations:
        return []
    settings, study = source.settings, source.view.study
    floor = settings["silent_below"]
    if floor is None and study.record["matrices"]["expression"]["units"] != "log":
        floor = 1
    constant = f"Profiles with a log2 range of at most {settings['constant_range']:g} were constant"
    if settings["compute_differential"] or study.has("gene_differential") or study.has("region_differential"):
        constant += (
            f"; where {'PyDESeq2' if settings['compute_differential'] else 'given'} "
            "differential results existed, "
            f"a profile was variable if its adjusted p was below {settings['differential_padj']:g} and its "
            f"absolute log2 fold change above {settings['differential_log2_fold']:g}"
        )
    costs = (
        "a constraint table of the study's own"
        if settings["constraint_table"]
        else ("cisgraph's constraint table, a reconstruction from the Regulus paper's prose")
    )
    return [
        "Following Regulus, the mean profile of each gene and region over "
        f"{', '.join(source.run.populations)} was cut into four levels on a log2 scale.",
        *([f"Genes that reached {floor:g} in no population were dropped."] if floor is not None else []),
        f"Region means were scaled to a positive median of {settings['region_median']:g}; regions below "
        f"{settings['region_silent_below']:g} everywhere, or constant and below "
        f"{settings['region_open_from']:g}, were dropped.",
        f"{constant}.",
        f"Candidates were signed by {costs}, at a deviation of δ = {settings['deviation']} with the region "
        f"constraint {'on' if settings['region_constraint'] else 'off'}.",
    ]


def _findr(source: Source) -> list[str]:
    if not source.has_findr:
        return []
    settings, counts = source.settings, source.counts
    forms = source.run.table("anchors")["form"].drop_nulls().unique()
    form = forms[0] if len(forms) == 1 else _FORMS[settings["variant"]]
    score = "(P2·P5 + P4) / 2" if settings["combination"] == "new" else "P2·P3"
    notes = source.run.record["summary"]["notes"]
    return [
        f"Findr's tests (variant {settings['variant']}) were run on {counts['findr_samples']:,} samples.",
        f"A TF's anchors were enhancers between {bases(settings['promoter_distance'])} and "
        f"{bases(settings['anchor_distance'])} from its TSS, and {_ANCHORS[settings['anchors']]} ({form}).",
        *(note for note in notes if note.startswith("Findr regressed out")),
        f"The {counted(counts['findr_tfs_passing_gate'], 'TF')} linked to an anchor at a Benjamini-Hochberg "
        f"adjusted p below {settings['linkage_fdr']:g} had as targets the genes with {score} above "
        f"{settings['threshold']:g}"
        + ("." if settings["all_targets"] else ", limited to candidates where the TF had binding data."),
    ]


def _edges(source: Source) -> list[str]:
    counts, passing = source.counts, confident_edges(source)
    unbound = not source.edges["binding_support"].all()
    return [
        f"This gave {counted(counts['edges'], 'edge')}: {counts['activation']:,} activating, "
        f"{counts['inhibition']:,} inhibiting and {counts['ambiguous']:,} with both signs.",
        f"Edges were ranked by {FORMULA}.",
        "False discovery rates came from shuffling activity among regions and expression among TFs "
        f"(seed {source.settings['seed']}); {counted(passing, 'edge')} had one of 10% or less.",
        *(["For edges with no binding support, it came from shuffled anchors and Findr's score."] * unbound),
    ]


def _settings(source: Source) -> Card:
    """Those of the methods that ran."""
    used = {"run", "candidates", *source.run.record["summary"]["methods"]}
    rows = [
        {
            "setting": name,
            "value": setting_text(name, value),
            "meaning": Settings.model_fields[name].description,
        }
        for name, value in source.settings.items()
        if SECTIONS.get(name) in used and value is not None
    ]
    return Card("Settings", table(pl.DataFrame(rows), source.links), wide=True)


def setting_text(name: str, value: Any) -> str:
    if value is None:
        return "default"
    if name in FILE_SETTINGS:
        return "the study's own"
    return f"{value:g}" if isinstance(value, float) else str(value) if name == "seed" else plain(value)
