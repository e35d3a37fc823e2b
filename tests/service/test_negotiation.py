import pytest

from cisgraph.service.negotiation import preferred


@pytest.mark.parametrize(
    ("accept", "chosen"),
    [
        (None, "application/json"),
        ("*/*, text/csv", "text/csv"),
        ("TEXT/*", "text/turtle"),
        ("text/turtle; q=0.2, text/csv; charset=utf-8; q=0.3", "text/csv"),
        ("application/json;q=0, */*;q=0.1", "text/turtle"),
        ("text/html, image/gif, *; q=.2", "application/json"),
        ("text/turtle;q=much, text/csv", "text/csv"),
        ("image/png", None),
    ],
)
def test_the_best_liked_offer_wins(accept, chosen):
    assert preferred(accept, ["application/json", "text/turtle", "text/csv"]) == chosen
