"""How many edges a report lists. The command line imports this, so it stays light."""

EDGES, MOST_EDGES = 1000, 10_000
