from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The real studies, which lie beside the project and are no part of it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real studies are not at ../shared/data")
    return folder
