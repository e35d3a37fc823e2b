"""`cisgraph.validate`."""

from os import PathLike
from pathlib import Path

import pandas as pd

from cisgraph.api.frames import to_pandas
from cisgraph.exchange import validation


def validate(target: str | PathLike[str], format: str | None = None) -> pd.DataFrame:
    """Hold a workspace or an RDF file to the SHACL shapes.

    Returns one row per violation (run, focus, path, value, constraint, message), so none if it conforms.
    """
    return to_pandas(validation.validate(Path(target).expanduser(), format))
