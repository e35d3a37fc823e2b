from hypothesis import given, settings
from hypothesis import strategies as st

from cisgraph.reporting.figures.axes import Axis


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e9, 1e9, width=32) | st.just(float("nan"))), st.booleans(), st.booleans())
def test_an_axis_holds_its_values_and_a_few_ticks(values, zero, log):
    axis = Axis.over("x", values, zero=zero, log=log)
    drawn = [value for value in values if value == value and (value > 0 or not log)]
    assert all(0 <= axis.share(value) <= 1 for value in drawn)
    assert all(-1e-6 <= axis.share(tick) <= 1 + 1e-6 for tick in axis.ticks())
    assert 1 <= len(axis.ticks()) <= 12


def test_counts_get_whole_ticks():
    assert Axis.over("genes", [1, 2], zero=True).ticks() == [0, 1, 2]
