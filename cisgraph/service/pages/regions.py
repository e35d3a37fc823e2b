"""The page of a region."""

import polars as pl
from fastapi import Response
from markupsafe import Markup

from cisgraph.reporting import columns
from cisgraph.reporting.cards import Card, Section, Stat, first_of, message, table
from cisgraph.reporting.numbers import bases
from cisgraph.service.lookup import entities
from cisgraph.service.lookup.edges import evidence
from cisgraph.service.lookup.names import region_row
from cisgraph.service.pages.forms import PageNumber, page_of, paged
from cisgraph.service.pages.frame import Page, Visit, Visiting, page_router
from cisgraph.service.pages.profiles import profile_card

router = page_router()
_SHOWN = (
    "tf",
    "sign",
    "gene",
    "method",
    "cost",
    "tss_distance",
    "site_score",
    "tf_pattern",
    "gene_pattern",
    "why",
)
_MOST_GENES, _MOST_ERNAS = 9, 2


@router.get("/region/{name:path}")
def region_page(visit: Visiting, name: str, page: PageNumber = 1) -> Response:
    facts, links = entities.region(visit.view, name, visit.run.name), visit.links
    rows = evidence(visit.view, region=name, run=visit.run.name).sort(
        "tss_distance", "cost", "tf", nulls_last=True
    )
    near = pl.DataFrame(facts["genes"])
    no_gene = "No candidate passes through it: it is silent, unbound, or far from any expressed gene."
    bound = Markup(", ").join(columns.link(tf, links.tf(tf)) for tf in facts["tfs"])
    cards = [
        *_profiles(visit, region_row(visit.view, name), facts["pattern"]),
        Card(
            "Genes in range",
            table(near.head(_MOST_GENES), links, empty=no_gene),
            first_of(_MOST_GENES, len(near), "genes", "nearest"),
        ),
        Card("Bound by", Markup("<p>{}</p>").format(bound))
        if bound
        else message("Bound by", "No TF has a site here."),
        paged(
            visit,
            "Evidence through this region",
            page_of(rows, page),
            len(rows),
            page,
            _SHOWN,
            empty="It supports no edge.",
        ),
    ]
    stats = [
        Stat(bases(facts["end"] - facts["start"]), "long"),
        Stat.of(len(facts["tfs"]), "TF(s) bound"),
        Stat.of(len(near), "gene(s) in range"),
        Stat.of(rows.n_unique(["tf", "gene"]), "edge(s) supported"),
    ]
    if facts["pattern"]:
        stats.append(Stat(columns.pattern(facts["pattern"], links, 22), "pattern"))
    lead = " · ".join(filter(None, [visit.view.study.assembly, "0-based, half-open coordinates"]))
    return visit.show(Page(facts["name"], [Section("", cards)], lead, kind="Region", stats=stats))


def _profiles(visit: Visit, row: int, pattern: str | None) -> list[Card]:
    study = visit.view.study
    cards = [profile_card(visit, "activity", row, pattern)] if study.has("activity") else []
    if study.has("erna"):
        ernas = (study.table("ernas")["region"] == row).arg_true()
        own = pattern if len(ernas) == 1 and not cards else None
        cards += [profile_card(visit, "erna", erna, own) for erna in ernas.head(_MOST_ERNAS)]
    return cards
