"""The generating model: from chromatin through TF occupancy to read counts.

    openness   = logistic(baseline + population + confounders + individual noise)
    TF level   = (leak + openness of its own enhancer) × confounders × noise
    bound      = level^h / (K^h + level^h), with K the TF's typical level times the site's weakness
    occupancy  = bound × openness of the site's region, which the bound TF helps to open
    target     = Π (1 + fold × occupancy)^±1 × population × confounders × noise
    counts     ~ negative binomial(abundance × level × the sample's depth)

It knows nothing of patterns, levels or the constraint table. Rows are features, columns samples.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cisgraph.simulate.genome import Genome
from cisgraph.simulate.size import Size

Levels = NDArray[np.float32]
Counts = NDArray[np.int32]

HILL = 2
LEAK = 0.03
PIONEERING = 3.0
SILENT_SHARE = 0.1
CELLS_AT_ONCE = 5_000_000


class Cohort:
    """The samples, and the variation among them that is not regulation."""

    def __init__(self, size: Size, rng: np.random.Generator) -> None:
        self.rng, self.size = rng, size
        self.population = np.arange(size.samples) * size.populations // size.samples
        self.batch = np.arange(size.samples) % 2
        self._confounders = np.stack([self.batch - 0.5, rng.standard_normal(size.samples)]).astype(np.float32)

    def variation(self, rows: int, between: float | NDArray[np.float64], within: float) -> Levels:
        """Log-scale effects of population (sd `between`), confounders and the individual (sd `within`)."""
        by_population = self.rng.standard_normal((rows, self.size.populations)) * np.reshape(between, (-1, 1))
        effects = within * self.rng.standard_normal((rows, self.size.samples), np.float32)
        effects += by_population.astype(np.float32)[:, self.population]
        for confounder in self._confounders:
            effects += 0.1 * self.rng.standard_normal((rows, 1), np.float32) * confounder
        return effects

    def depths(self) -> Levels:
        """How deeply each sample was sequenced in one assay."""
        return self.rng.lognormal(0, 0.25, self.size.samples).astype(np.float32)

    def count(
        self, levels: Levels, typical: float, spread: float, depths: Levels, dispersion: float
    ) -> Counts:
        """Reads: each row's mean is log-normal around `typical`, and a row of zeros stays so."""
        abundance = typical * self.rng.lognormal(0, spread, (len(levels), 1))
        means = levels * (abundance / np.maximum(levels.mean(axis=1, keepdims=True), 1e-9)).astype(np.float32)
        means *= depths * dispersion * self.rng.standard_gamma(1 / dispersion, levels.shape, np.float32)
        return self.rng.poisson(means).astype(np.int32)


@dataclass(frozen=True)
class Regulation:
    expression: Levels
    working_regions: NDArray[np.int64]
    """The regions that drive a TF or carry a planted link: one per row of `openness`."""
    openness: Levels


def regulate(genome: Genome, cohort: Cohort) -> Regulation:
    """Pass each sample's chromatin state through the TFs to their targets."""
    rng, links = cohort.rng, genome.links
    own_openness = _logistic(cohort.variation(len(genome.tfs), between=1.8, within=0.9) - 1.5)
    tf_levels = (LEAK + own_openness) * np.exp(cohort.variation(len(genome.tfs), between=0.1, within=0.15))

    relative = (tf_levels / tf_levels.mean(axis=1, keepdims=True))[links["tf"]]
    saturation = (relative / rng.lognormal(0.2, 0.3, (links.height, 1)).astype(np.float32)) ** HILL
    bound = saturation / (1 + saturation)
    openness = _logistic(PIONEERING * (bound - 0.4) + cohort.variation(links.height, between=0.4, within=0.3))
    fold = rng.uniform(4, 20, (links.height, 1))
    effects = np.log1p(fold * bound * openness) * np.where(links["activates"], 1, -1)[:, None]

    expression = _unregulated(genome, cohort)
    np.add.at(expression, links["gene"].to_numpy(), effects.astype(np.float32))
    expression = np.exp(expression)
    expression[genome.tfs] = tf_levels
    return Regulation(
        expression,
        np.concatenate([genome.tf_enhancers[:, 0], links["region"]]),
        np.concatenate([own_openness, openness]),
    )


def expression_counts(regulation: Regulation, cohort: Cohort) -> Counts:
    return cohort.count(regulation.expression, 300, 1.0, cohort.depths(), dispersion=0.02)


def region_counts(
    genome: Genome, regulation: Regulation, cohort: Cohort
) -> Iterator[tuple[pl.DataFrame, Counts, Counts]]:
    """Blocks of regions, with their accessibility and the eRNA counts of those that are transcribed."""
    accessibility_depths, erna_depths = cohort.depths(), cohort.depths()
    rows = max(1, CELLS_AT_ONCE // cohort.size.samples)
    for begin in range(0, genome.regions.height, rows):
        regions = genome.regions.slice(begin, rows)
        between = np.where(cohort.rng.random(regions.height) < 0.2, 0.1, 1.5)
        openness = _logistic(cohort.variation(regions.height, between, within=0.4) - 1)
        row = regulation.working_regions - begin
        here = (row >= 0) & (row < regions.height)
        openness[row[here]] = regulation.openness[here]
        yield (
            regions,
            cohort.count(LEAK + openness, 60, 0.5, accessibility_depths, dispersion=0.03),
            cohort.count(
                openness[regions["transcribed"].to_numpy()] ** 2, 1.2, 0.5, erna_depths, dispersion=0.2
            ),
        )


def _unregulated(genome: Genome, cohort: Cohort) -> Levels:
    """Log expression without the TFs. Half of the bystander genes differ among populations anyway."""
    count = genome.genes.height
    bystander = ~np.isin(np.arange(count), genome.links["gene"])
    between = np.where(bystander & (cohort.rng.random(count) < 0.5), 0.8, 0.1)
    expression = cohort.variation(count, between, within=0.2)
    expression[bystander & (cohort.rng.random(count) < SILENT_SHARE)] = -np.inf
    return expression


def _logistic(values: Levels) -> Levels:
    return 1 / (1 + np.exp(-values))
