import pytest

from cisgraph.evaluation.runs import stored_subject
from cisgraph.workspace.view import View


@pytest.fixture(scope="session")
def subject(workspace):
    with View(workspace) as view:
        return stored_subject(view, None)


@pytest.fixture(scope="session")
def planted(simulation):
    return simulation.planted.select("tf", "gene", "sign")
