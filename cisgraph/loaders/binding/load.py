"""From the [binding] table to unique TF-region pairs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from cisgraph.loaders.binding.folder import site_files
from cisgraph.loaders.binding.formats import Hits, read_hits
from cisgraph.loaders.binding.motif_names import tfs_of_motifs
from cisgraph.loaders.binding.placing import Placer
from cisgraph.loaders.binding.spec import BindingSpec, located
from cisgraph.loaders.tables import is_path


@dataclass(frozen=True)
class Binding:
    pairs: pl.DataFrame
    """tf_name, region (row number) and score (the best site's, or null): unique, by region and TF."""
    tf_names: list[str]
    """Every TF that the data names, in a region or not."""
    notes: list[str]


def load_binding(
    spec: BindingSpec, folder: Path, regions: pl.DataFrame, assembly: str | None = None
) -> Binding:
    """Find the TFs in each of `regions` (name, chrom, start, end, and perhaps label, the user's id).

    Paths are relative to `folder`, and `assembly` is the study's.
    """
    placed, motifs, notes = _read(spec, located(spec.file, folder), regions)
    tfs, map_notes = tfs_of_motifs(motifs, located(spec.motif_map, folder))
    tf_names = sorted({tf for names in tfs.values() for tf in names})
    number = {tf: row for row, tf in enumerate(tf_names)}
    links = pl.DataFrame(
        [(motif, number[tf]) for motif, names in tfs.items() for tf in names],
        schema={"motif": pl.Categorical, "tf": pl.UInt32},
        orient="row",
    )
    pairs = _best_sites(placed.join(links, on="motif"))
    names = pl.Series("tf_name", tf_names, pl.String).gather(pairs["tf"])
    bound = pairs["region"].n_unique()
    summary = (
        f"Binding: {pairs.height:,} TF-region pairs of {pairs['tf'].n_unique():,} TFs, "
        f"in {bound:,} of {regions.height:,} regions ({bound / regions.height:.0%})."
    )
    return Binding(pairs.select(names, "region", "score"), tf_names, [*notes, *map_notes, summary])


def _read(spec: BindingSpec, source: Path, regions: pl.DataFrame) -> tuple[pl.DataFrame, set[str], list[str]]:
    in_folder = is_path(source) and source.is_dir()
    placer, weak = Placer(regions), 0
    for table in site_files(source) if in_folder else [source]:
        for hits in read_hits(table, spec, placer.labels, in_folder=in_folder):
            strong = (
                hits.frame if spec.min_score is None else hits.frame.filter(pl.col("score") >= spec.min_score)
            )
            weak += hits.frame.height - strong.height
            placer.add(Hits(strong, hits.table, hits.in_peaks))
    placed = placer.finish(str(source) if is_path(source) else "the binding table", spec.assembly is None)
    notes = [
        f"{placer.matched:,} of {placer.sites:,} binding sites ({placer.matched / placer.sites:.0%}) lie in a region."
    ]
    if weak:
        notes.append(f"{weak:,} more sites did not reach min_score.")
    return placed, placer.motifs, notes


def _best_sites(sites: pl.DataFrame) -> pl.DataFrame:
    """One row for each region and tf, in that order, with the best score. Sorting is leaner than grouping."""
    keys = sites["region"].to_numpy().astype(np.uint64) << np.uint64(32) | sites["tf"].to_numpy()
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    firsts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    best = np.fmax.reduceat(sites["score"].to_numpy()[order], firsts)
    return sites["tf", "region"][order[firsts]].with_columns(pl.Series("score", best, nan_to_null=True))
