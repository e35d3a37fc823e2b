"""JASPAR, as the pyjaspar package holds it."""

from contextlib import closing
from typing import Any

import numpy as np

from cisgraph.extras import optional_module
from cisgraph.loaders.binding.motifs import BASES, Motif

JASPAR_ID = r"MA\d{4}\.\d+"
RELEASE = "JASPAR2026"
"""Fixed, so that upgrading pyjaspar changes no network."""


def jaspar_motifs(taxon: str) -> list[Motif]:
    """The latest version of each CORE motif of a taxonomic group."""
    database = _open("Scanning with JASPAR")
    with closing(database.conn):
        found = database.fetch_motifs(collection="CORE", tax_group=[taxon])
    return [
        Motif(f"{motif.matrix_id}\t{motif.name}", np.array([motif.counts[base] for base in BASES], float).T)
        for motif in found
    ]


def jaspar_names() -> dict[str, str]:
    """The name of every motif id, old versions too."""
    with closing(_open("Naming the TFs of JASPAR ids without a motif_map").conn) as connection:
        return dict(connection.execute("SELECT BASE_ID || '.' || VERSION, NAME FROM MATRIX"))


def _open(purpose: str) -> Any:
    return optional_module("pyjaspar", "motifs", purpose).jaspardb(release=RELEASE)
