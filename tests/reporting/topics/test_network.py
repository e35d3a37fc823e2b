from collections import Counter

from cisgraph.reporting.source import Source
from cisgraph.reporting.topics.network import regulator_counts
from cisgraph.workspace.view import View


def test_regulators_per_gene_match_a_plain_join(workspace):
    with View(workspace) as view:
        run = view.run()
        found = regulator_counts(Source(view, run))
        triples = run.table("links").join(run.table("sites"), on="region")
        before = Counter(gene for tf, gene in set(triples.select("tf", "gene").rows()) if tf != gene)
        after = Counter(run.table("edges")["gene_row"])
    genes = sorted(before.keys() | after.keys())
    assert found["candidate TFs"].tolist() == [before[gene] for gene in genes]
    assert found["regulators"].tolist() == [after[gene] for gene in genes]
