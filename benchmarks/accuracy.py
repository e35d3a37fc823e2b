"""The figures of docs/accuracy.md: python -m benchmarks.accuracy [SECTION ...] [--data DIR]."""

import argparse
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from benchmarks.accuracy_studies import (
    DEVELOPMENT_SETS,
    HELD_OUT_SETS,
    is_held_out,
    network_of,
    shuffled,
    with_only,
)
from cisgraph.evaluation import tables
from cisgraph.evaluation.judge import judge
from cisgraph.evaluation.options import Options
from cisgraph.evaluation.references import read_reference
from cisgraph.evaluation.result import with_interval
from cisgraph.evaluation.runs import run_subject
from cisgraph.evaluation.subject import Subject
from cisgraph.evaluation.truth import Truth
from cisgraph.inference.ranking import PARTS, rank
from cisgraph.loaders import load_study, read_study_file, study_from_mapping
from cisgraph.simulate import simulate
from cisgraph.study import Study

REFERENCES = {
    "CollecTRI": "collectri_human.csv.gz",
    "TRRUST": "trrust_rawdata.human.tsv",
    "SIGNOR": "signor_human_transcriptional.tsv.gz",
}
MAIN = {"populations": DEVELOPMENT_SETS[0].split()}
Rows = Iterator[dict[str, object]]


@cache
def study_at(data: Path, name: str, binding: str | None = None) -> Study:
    given = tomllib.loads((data / name / "study.toml").read_text(encoding="utf-8"))
    given["binding"]["file"] = binding or given["binding"]["file"]
    for table in given.values():
        if isinstance(table, dict) and "file" in table:
            table["file"] = data / name / table["file"]
    return load_study(study_from_mapping(given))


def ranked(study: Study, settings: Mapping[str, Any]) -> tuple[pl.DataFrame, Subject]:
    network = network_of(study, settings)
    edges = network.edges.hstack(rank(network).columns)
    populations = list(network.regulus.groups) if network.regulus else []
    scored = network.findr.anchors.filter("scored")["tf"].to_list() if network.findr else []
    return edges, run_subject(study, network.settings, populations, network.candidates, edges, scored)


@cache
def main_run(data: Path) -> tuple[pl.DataFrame, Subject]:
    return ranked(study_at(data, "heme"), MAIN)


@cache
def main_tables(data: Path) -> dict[str, pl.DataFrame]:
    references = {name: data / "references" / file for name, file in REFERENCES.items()}
    return judge(main_run(data)[1], references, Options()).tables


def collectri(data: Path, subject: Subject) -> Truth:
    reference = read_reference(data / "references" / REFERENCES["CollecTRI"], "", subject, Options())
    return Truth(subject, reference.edges, 0)


def lift(measures: Mapping[str, Any], *, interval: bool = False) -> str:
    bounds = (measures["lift_low"], measures["lift_high"]) if interval else ()
    return f"{with_interval(measures['lift'], *bounds)}, {measures['known']:,}"


def by_tf_group(data: Path, subject: Subject) -> dict[str, object]:
    """Lift and known edges in the top 10,000, overall and split by TF, beside the baselines'."""
    truth, orders = collectri(data, subject), tables.orders_of(subject, None, 0)
    top = orders["score"].top
    held = np.array([is_held_out(name) for name in subject.genes["name"].gather(subject.tf[top])])
    return {
        "edges": f"{len(subject.edges):,}",
        "score": lift(truth.measures(top), interval=True),
        "development TFs": lift(truth.measures(top[~held])),
        "held-out TFs": lift(truth.measures(top[held])),
        **{
            name: with_interval(truth.measures(orders[name].top)["lift"])
            for name in ("unranked", "correlation", "distance", "circuits")
        },
        "FDR ≤ 10%": f"{(subject.edges['fdr'] <= 0.1).sum():,}",
    }


def heme(data: Path) -> Rows:
    for rows in main_tables(data)["summary"].partition_by("ranking"):
        first = rows.row(0, named=True)
        lifts = {row["reference"]: lift(row, interval=True) for row in rows.to_dicts()}
        plain = {"enrichment": f"{first['fold_enrichment']:.2f}", "AP": f"{first['average_precision']:.4f}"}
        yield {"ranking": first["ranking"], **lifts, **plain}


def signs(data: Path) -> Rows:
    for rows in main_tables(data)["signs"].partition_by("reference", "subset"):
        own, by_correlation = (
            rows.row(by_predicate=pl.col("ranking") == name, named=True)
            for name in ("network", "correlation")
        )
        if own["subset"] in ("all", "most confident tenth", "least confident half"):
            yield {
                **{name: own[name] for name in ("reference", "subset", "edges")},
                "agreement": f"{own['agreement']:.0%}",
                "always activation": f"{own['activation_share']:.0%}",
                "balanced": with_interval(
                    own["balanced_accuracy"], own["balanced_low"], own["balanced_high"]
                ),
                "by correlation": with_interval(by_correlation["balanced_accuracy"]),
            }


def parts(data: Path) -> Rows:
    edges, subject = main_run(data)
    truth, edges = collectri(data, subject), subject.located(edges)
    for part in PARTS:
        if edges[part].n_unique() > 1:
            scores = {"without it": pl.col("score") / pl.col(part), "alone": pl.col(part)}
            tops = {
                name: edges.sample(fraction=1, shuffle=True, seed=0).top_k(tables.DEFAULT_TOP, by=score)[
                    "pair"
                ]
                for name, score in scores.items()
            }
            yield {"part": part, **{name: lift(truth.measures(top.to_numpy())) for name, top in tops.items()}}


def sets(data: Path, chosen: tuple[str, ...], *, alone: bool = False) -> Rows:
    study = study_at(data, "heme")
    for populations in map(str.split, chosen):
        _, subject = ranked(with_only(study, populations) if alone else study, {"populations": populations})
        label = " ".join(populations) if len(populations) <= 6 else f"{len(populations)} populations"
        yield {"populations": label, **by_tf_group(data, subject)}


def brca(data: Path) -> Rows:
    for label, binding in {"ChIP-seq": None, "motifs": "region_tf_motif.tsv.gz"}.items():
        yield {"binding": label, **by_tf_group(data, ranked(study_at(data, "brca", binding), {})[1])}


def shuffles(data: Path) -> Rows:
    for name, settings in {"heme": MAIN, "brca": {}}.items():
        study = study_at(data, name)
        rates = [rank(network_of(shuffled(study, seed), settings)).columns["fdr"] for seed in range(5)]
        yield {
            "shuffled study": name,
            "edges": ", ".join(f"{len(each):,}" for each in rates),
            "FDR ≤ 10%": ", ".join(f"{(each <= 0.1).sum():,}" for each in rates),
        }


def simulated(_: Path) -> Rows:
    """Five demo-sized studies, with other seeds than the score was designed on."""
    runs = []
    for seed in range(10, 15):
        with TemporaryDirectory() as folder:
            simulation = simulate(folder, "demo", seed)
            study_file = read_study_file(simulation.study_file)
            study = load_study(study_file)
        planted = simulation.planted.select("tf", "gene", planted="sign")
        for label, used, methods in (
            ("both methods", study, None),
            ("Regulus", study, ["regulus"]),
            ("Findr", study, ["findr"]),
            ("Findr, no binding", replace(study, binding=None), None),
        ):
            network = network_of(used, {**study_file.settings, "methods": methods})
            names = {role: study.genes["name"].gather(network.edges[role]) for role in ("tf", "gene")}
            edges = network.edges.hstack(rank(network).columns).with_columns(**names, run=pl.lit(label))
            runs.append(edges.join(planted, on=["tf", "gene"], how="left"))
    for edges in pl.concat(runs).partition_by("run"):
        false = {
            f"stated {cut:.0%}": edges.filter(pl.col("fdr") <= cut)["planted"].is_null()
            for cut in (0.05, 0.1, 0.2, 0.5)
        }
        false["all edges"] = edges["planted"].is_null()
        yield {"run": edges["run"][0]} | {
            name: f"{each.sum() / max(len(each), 1):.0%} of {len(each):,}" for name, each in false.items()
        }


SECTIONS = {
    "heme": heme,
    "signs": signs,
    "parts": parts,
    "development": lambda data: sets(data, DEVELOPMENT_SETS),
    "held-out": lambda data: sets(data, HELD_OUT_SETS),
    "alone": lambda data: sets(data, (DEVELOPMENT_SETS[0], *HELD_OUT_SETS[:5]), alone=True),
    "brca": brca,
    "shuffled": shuffles,
    "simulated": simulated,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections", nargs="*", default=["heme", "signs"], help=f"all, or of: {', '.join(SECTIONS)}"
    )
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    arguments = parser.parse_args()
    for name in SECTIONS if arguments.sections == ["all"] else arguments.sections:
        if name not in SECTIONS:
            parser.error(f"There is no section {name!r}.")
        if name != "simulated" and not arguments.data.is_dir():
            print(f"Skipped {name}: the real studies are not at {arguments.data}.")
            continue
        rows = list(SECTIONS[name](arguments.data))
        lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
        print(
            f"\n{name}\n", *("| " + " | ".join(map(str, line)) + " |" for line in lines), sep="\n", flush=True
        )


if __name__ == "__main__":
    main()
