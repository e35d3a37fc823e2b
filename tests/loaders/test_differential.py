import pytest

from cisgraph.errors import InputError
from tests.loaders.lab import EXPRESSION


@pytest.mark.parametrize(
    "text",
    [
        "baseMean log2FoldChange lfcSE padj\nHBB 9 2.5 1 1e-30\nPAX5 9 1 1 NA\nGONE 9 1 1 0.5",
        "genes logFC logCPM PValue FDR\nENSG00000000005.3 2.5 1 0 1e-30",
        "ID logFC AveExpr t P.Value adj.P.Val B\nHBB 2.5 1 1 0 1e-30 4",
    ],
)
def test_deseq2_edger_and_limma(lab, text):
    assert lab.load(expression={"differential": text + "\n"}).gene_differential.rows() == [
        (4, None, 2.5, 1e-30)
    ]


def test_a_table_for_each_population(lab):
    tables = {
        "HSC": lab.table("a.tsv", "peak logFC FDR\n2_100_600 3 0.01"),
        "Ery": lab.table("b.tsv", "seqnames start end Fold FDR\nchr1 101 600 -2 0.2"),
    }
    assert lab.load(activity={"differential": tables}).region_differential.rows() == [
        (2, "HSC", 3, 0.01),
        (0, "Ery", -2, 0.2),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene logFC PValue\nHBB 1 0.1", "needs a column called 'padj'"),
        ("gene cluster logFC FDR\nHBB Eryt 1 0.1", "'Eryt', which is no population. Did you mean 'Ery'"),
        ("gene logFC FDR\nHBB 1 12", "line 2: The adjusted p-value 12"),
        ("gene logFC FDR\nFoo 1 0.1", "No row is in the matrix.*'Foo'.*'GATA1'"),
    ],
)
def test_errors(lab, text, message):
    with pytest.raises(InputError, match=message):
        lab.load(expression={"differential": text})


def test_real_results(lab, shared_data):
    path = shared_data / "formats" / "deseq2_3col.human.tsv.gz"
    study = lab.load(expression={"file": EXPRESSION + "\nCD24 1 1", "differential": path})
    assert study.gene_differential.row(0) == (5, None, pytest.approx(-8.4452014), 0)
