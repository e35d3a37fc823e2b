import pytest

from benchmarks.accuracy_studies import network_of
from cisgraph.loaders import load_study, read_study_file
from cisgraph.simulate import simulate


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("demo"), "demo", seed=3)


@pytest.fixture(scope="session")
def study(demo):
    return load_study(read_study_file(demo.study_file))


@pytest.fixture(scope="session")
def infer(demo, study):
    """infer(study, **settings) gives a network without going through the store."""
    given = read_study_file(demo.study_file).settings
    return lambda study=study, **settings: network_of(study, {**given, **settings})
