import pytest

from cisgraph.reporting.numbers import bases, compact, number, percent


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (218942, "218,942"), (0.0, "0"), (914.1, "914"), (57.64, "57.6"), (0.8, "0.80"), (0.0192, "0.019"),
        (3.23e-14, "3.2e−14"), (-0.58, "−0.58"), (None, "–"), (float("nan"), "–"), (float("inf"), "∞"),
    ],
)  # fmt: skip
def test_number(value, written):
    assert number(value) == written


@pytest.mark.parametrize(
    ("share", "written"),
    [(0, "0%"), (1, "100%"), (0.0002, "<0.1%"), (0.9999, ">99.9%"), (0.998, "99.8%"), (0.063, "6.3%")],
)
def test_percent_never_rounds_some_to_none_or_all(share, written):
    assert percent(share) == written


def test_lengths_and_axis_labels():
    assert [bases(each) for each in (0, 999, 8500, 999_999, -500_000)] == [
        "0 bp",
        "999 bp",
        "8.5 kb",
        "1 Mb",
        "−500 kb",
    ]
    assert [compact(each) for each in (0.30000000000000004, 25_000, 1_500_000)] == ["0.3", "25k", "1.5M"]
