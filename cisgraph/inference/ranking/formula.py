"""The score's parts, in words. docs/ranking.md gives each one's equation."""

PARTS = {
    "binding": "1 + the TF's sites near the gene's TSS, relative to what is usual for this TF and this gene.",
    "coherence": "Above 1 if the TF also binds near the other genes that are expressed like this one.",
    "covariation": "Above 1 as TF and gene vary together, by large amounts; a negative link counts half.",
    "region_covariation": "Above 1 as the bound regions open with the TF and vary with the gene.",
    "fit": "Above 1 as more regions pass the constraint table, and at a lower cost.",
    "findr_weight": "From 1, with no support from Findr, to 5 for a Findr score of 1.",
}
"""The columns whose product is the score. A part that has nothing to go on is 1."""

FORMULA = "score = " + " × ".join(PARTS)

MEANINGS = {
    "score": "Orders the edges of one run: higher is better. It is no probability.",
    "fdr": "The share of the edges scoring this much or more that shuffled data would give too.",
    "sign_confidence": "From 0 to 1: how well expression and binding back the sign. It is no probability.",
}
