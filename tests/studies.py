"""Small random studies in memory, and the methods written out the slow and obvious way."""

import math

import numpy as np
import pandas as pd


def random_study(seed, populations=4, genes=40, regions=70, tfs=6):
    """Two chromosomes, some genes with two loci or none, and silent and constant rows."""
    rng = np.random.default_rng(seed)
    columns = [f"pop{letter}" for letter in "ABCDEFGHIJKLMNOP"[:populations]]
    names = [f"G{number}x" for number in range(genes)]

    def matrix(index):
        shapes = rng.choice([0, 3, 12, 50, 200], (6, populations))
        values = shapes[rng.integers(6, size=len(index))] * rng.uniform(0.7, 1.4, (len(index), populations))
        values[rng.random(len(index)) < 0.15] = 40
        values[rng.random(len(index)) < 0.1] = 0
        return pd.DataFrame(values.round(2), index=index, columns=columns)

    placed = names[1:] + names[-3:]
    starts = rng.integers(0, 3_000_000, len(placed))
    loci = pd.DataFrame({"chrom": rng.choice(["chr1", "chr2"], len(placed)), "start": starts})
    loci = loci.assign(end=starts + rng.integers(1, 90_000, len(placed)), symbol=placed, strand="+")
    ids = [
        f"chr{rng.integers(1, 3)}:{at * 1000}-{at * 1000 + 500}" for at in rng.choice(3000, regions, False)
    ]
    sites = {(str(rng.choice(ids)), str(rng.choice(names[:tfs]))) for _ in range(2 * regions)}
    return {
        "name": "random",
        "genes": loci,
        "expression": {"data": matrix(names), "units": "normalised"},
        "activity": {"data": matrix(ids), "units": "normalised"},
        "binding": pd.DataFrame(sorted(sites), columns=["region", "tf"]),
        "regulus": {"populations": columns},
    }


def plain_pattern(means, open_from=0):
    values = [math.log2(mean + 1) for mean in means]
    low, high = min(values), max(values)
    if max(means) < 1 or (high - low <= 1 and max(means) < open_from):
        return "0" * len(means)
    if high - low <= 1:
        return "5" * len(means)
    return "".join(str(min(4, 1 + math.floor(4 * (value - low) / (high - low)))) for value in values)


def plain_cost(sign, tf, region, gene, region_constraint):
    tf, region = min(tf, 4), min(region, 4)
    drive = tf + region - 4
    effect = max(1, drive)
    expected = effect if sign == "activation" else 5 - effect
    if gene == expected or tf == region == (gene if sign == "activation" else 5 - gene):
        return 0
    if abs(gene - expected) == 1 and (drive >= 1 or not region_constraint):
        return 1
    return math.inf


def plain_signs(tf, region, gene, deviation, region_constraint=True):
    """The signs that three patterns take."""
    if "5" in gene or "0" in tf + region + gene:
        return []
    cells = [tuple(map(int, digits)) for digits in zip(tf, region, gene, strict=True)]
    return [
        sign
        for sign in ("activation", "inhibition")
        if sum(plain_cost(sign, *cell, region_constraint) for cell in cells) <= deviation
    ]


def triples_of(result):
    evidence = result.evidence[result.evidence["method"] == "regulus"]
    return set(evidence[["tf", "region", "gene", "sign"]].itertuples(index=False, name=None))


def edges_of(result):
    return set(result.edges[["tf", "gene", "sign"]].itertuples(index=False, name=None))


def stored_edges(workspace, run=None):
    query = """SELECT ?tf ?gene ?sign {
        ?edge a cg:Edge ; cg:sign ?sign ; cg:tf [ rdfs:label ?tf ] ; cg:gene [ rdfs:label ?gene ] }"""
    rows = list(workspace.query(query, run).itertuples(index=False, name=None))
    assert len(rows) == len(set(rows))
    return set(rows)
