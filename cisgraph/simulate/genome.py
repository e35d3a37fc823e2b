"""What is the same in every simulated sample: genes, regions, the planted network and binding sites."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cisgraph.simulate.size import ENHANCERS_PER_TF, MOST_REGULATORS, Size

GENE_SPACING = 100_000
SLOT = 1_000
"""Regions lie on a grid of this step, one to a slot, so none overlap."""
SLOTS_PER_GENE = GENE_SPACING // SLOT
REGION_WIDTH = 500
GENES_PER_CHROMOSOME = 1_000
FEWEST_CHROMOSOMES = 4
ACTIVATOR_SHARE = 0.7
MISSED_SITES = 0.05
TRANSCRIBED_SHARE = 0.05


@dataclass(frozen=True)
class Genome:
    genes: pl.DataFrame
    """chrom, start, end, symbol, strand, tss."""
    regions: pl.DataFrame
    """name, and transcribed (it has an eRNA), in genome order."""
    tfs: NDArray[np.int64]
    """Each TF's row of `genes`."""
    tf_enhancers: NDArray[np.int64]
    """For each TF, its enhancers' rows of `regions`. The first drives it."""
    links: pl.DataFrame
    """The planted network: tf (a row of `tfs`), region, gene, activates."""


def make_genome(size: Size, rng: np.random.Generator) -> Genome:
    shuffled = rng.permutation(size.genes)
    tfs, targets = np.sort(shuffled[: size.tfs]), np.sort(shuffled[size.tfs :][: size.targets])
    links = _links(size, targets, rng)
    tss_slots = np.arange(size.genes) * SLOTS_PER_GENE + SLOTS_PER_GENE // 2
    own_slots = _near(tss_slots[tfs, None], np.arange(ENHANCERS_PER_TF), (size.tfs, ENHANCERS_PER_TF), rng)
    link_slots = _near(tss_slots[links["gene"]], links["rank"].to_numpy(), links.height, rng)
    working = np.concatenate([own_slots.ravel(), link_slots])
    free = np.setdiff1d(np.arange(size.genes * SLOTS_PER_GENE), working, assume_unique=True)
    slots = np.sort(np.concatenate([working, rng.choice(free, size.regions - len(working), replace=False)]))
    regions = _place(slots, size.genes).select(
        name=pl.format("{}:{}-{}", "chrom", "position", pl.col("position") + REGION_WIDTH),
        transcribed=np.isin(slots, working) | (rng.random(size.regions) < TRANSCRIBED_SHARE),
    )
    links = links.with_columns(region=np.searchsorted(slots, link_slots)).drop("rank")
    return Genome(_genes(tss_slots, tfs, rng), regions, tfs, np.searchsorted(slots, own_slots), links)


def binding_sites(genome: Genome, size: Size, rng: np.random.Generator) -> pl.DataFrame:
    """region, tf, score: most working sites, among decoys that favour some TFs and some regions."""
    working = genome.links.select("region", "tf").filter(rng.random(genome.links.height) >= MISSED_SITES)
    per_region = rng.poisson(rng.gamma(4, size.sites_per_region / 4, size.regions))
    popularity = rng.lognormal(0, 0.5, size.tfs)
    decoys = pl.DataFrame(
        {
            "region": np.arange(size.regions).repeat(per_region),
            "tf": rng.choice(size.tfs, per_region.sum(), p=popularity / popularity.sum()),
        }
    )
    keys = np.unique(
        pl.concat([working, decoys]).select(pl.col("region") * size.tfs + pl.col("tf")).to_series()
    )
    return pl.DataFrame(
        {
            "region": genome.regions["name"].gather(keys // size.tfs),
            "tf": genome.genes["symbol"].gather(genome.tfs).gather(keys % size.tfs),
            "score": rng.normal(10, 2, len(keys)).round(2).astype(np.float32),
        }
    )


def _links(size: Size, targets: NDArray[np.int64], rng: np.random.Generator) -> pl.DataFrame:
    """Every target has one regulator (rank 0), and three in ten have another (rank 1)."""
    first = rng.integers(size.tfs, size=len(targets))
    has_second = rng.random(len(targets)) < 0.3
    second = (first + rng.integers(1, size.tfs, len(targets))) % size.tfs
    gene = np.concatenate([targets, targets[has_second]])
    return pl.DataFrame(
        {
            "tf": np.concatenate([first, second[has_second]]),
            "gene": gene,
            "rank": np.arange(MOST_REGULATORS).repeat([len(targets), has_second.sum()]),
            "activates": rng.random(len(gene)) < ACTIVATOR_SHARE,
        }
    )


def _near(
    tss_slots: NDArray[np.int64],
    side: NDArray[np.int64],
    shape: int | tuple[int, int],
    rng: np.random.Generator,
) -> NDArray[np.int64]:
    """Slots 3 to 45 kb before (side 0) or after (side 1) each TSS, the nearer ones more often."""
    return tss_slots + (2 * side - 1) * np.minimum(2 + rng.geometric(1 / 12, shape), 45)


def _place(slots: NDArray[np.int64], genes: int) -> pl.DataFrame:
    genes_on_each = min(GENES_PER_CHROMOSOME, -(-genes // FEWEST_CHROMOSOMES))
    chrom, slot = np.divmod(slots, genes_on_each * SLOTS_PER_GENE)
    table = pl.DataFrame({"chrom": chrom + 1, "position": slot * SLOT})
    return table.with_columns(chrom=pl.format("chr{}", "chrom"))


def _genes(tss_slots: NDArray[np.int64], tfs: NDArray[np.int64], rng: np.random.Generator) -> pl.DataFrame:
    count = len(tss_slots)
    is_tf = np.isin(np.arange(count), tfs)
    number = np.where(is_tf, is_tf.cumsum(), (~is_tf).cumsum())
    forward, length = rng.random(count) < 0.5, rng.integers(2_000, 40_000, count)
    place = _place(tss_slots, count)
    tss = place["position"].to_numpy()
    return place.select(
        "chrom",
        start=np.where(forward, tss, tss + 1 - length),
        end=np.where(forward, tss + length, tss + 1),
        symbol=pl.Series([f"{'TF' if tf else 'GENE'}{n}" for tf, n in zip(is_tf, number, strict=True)]),
        strand=pl.Series(np.where(forward, "+", "-")),
        tss="position",
    )
