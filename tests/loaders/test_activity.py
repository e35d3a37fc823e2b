import numpy as np
import pandas as pd
import pytest

from cisgraph.errors import InputError
from tests.loaders.lab import ACTIVITY, by_region

CLEAN = {"chr1:100-600": [1.5, 10], "chrX:5000-5500": [0, 4]}
HOMER = (
    "PeakID~(cmd=annotatePeaks.pl) Chr Start End Strand Peak~Score Distance~to~TSS Entrez~ID "
    "Gene~Name Gene~Type "
    "tags/HSC/~Tag~Count~in~given~bp~(9.0~Total) tags/Ery/~Tag~Count~in~given~bp~(8.0~Total)\n"
    "a chr1 101 600 + 1 -5 7 HBB coding 1.5 10\nb chrX 5001 5500 + 1 9 8 PAX5 coding 0 4"
)


@pytest.mark.parametrize(
    "keys",
    [
        {"file": "peak HSC Ery\n1_100_600 1.5 10\nX_5000_5500 0 4"},
        {"file": "#chrom start end HSC Ery\nchr1 100 600 1.5 10\nchrX 5000 5500 0 4"},
        {"file": "id chr start end HSC Ery\np_1_2 1 100 600 1.5 10\np_3_4 X 5000 5500 0 4"},
        {"file": "seqnames start end width HSC Ery\nchr1 101 600 500 1.5 10\nchrX 5001 5500 500 0 4"},
        {
            "file": "Geneid Chr Start End Strand Length HSC.bam Ery.bam\n"
            "a 1 101 600 + 500 1.5 10\nb X 5001 5500 + 500 0 4"
        },
        {"file": "region HSC Ery\nchr1:101-600 1.5 10\nchrX:5001-5500 0 4", "one_based": True},
        {"file": "id HSC Ery\na 1.5 10\nb 0 4", "regions": "chrX 5000 5500 b\nchr2 1 9 c\nchr1 100 600 a"},
        {"file": "HSC Ery\n1.5 10\n0 4", "regions": "chr1 100 600\nchrX 5000 5500"},
        {"file": HOMER},
    ],
)
def test_every_way_to_place_rows(lab, keys):
    study = lab.load(activity=keys)
    assert by_region(study) == CLEAN
    assert study.activity.samples == ["HSC", "Ery"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"file": "id HSC Ery\na 1 2\nb 0 4"}, "are not regions.*regions ="),
        ({"file": ACTIVITY + "\nchr1:9 1 1"}, "line 6: 'chr1:9' is not a region"),
        (
            {"file": "id HSC Ery\na 1 2\nb 0 4", "regions": "chr1 1 9 a\nchr1 11 19 c"},
            "line 3: 'b' is not in",
        ),
        ({"file": "HSC Ery\n1 2\n0 4", "regions": "chr1 1 9\n"}, "1 regions, and the matrix 2"),
        ({"file": ACTIVITY.replace("chr", "NC_00")}, "No chromosome .* 'NC_001'.* 'chr1'"),
    ],
)
def test_rows_that_cannot_be_placed(lab, keys, message):
    with pytest.raises(InputError, match=message):
        lab.load(activity=keys)


def test_a_parquet_matrix_is_read_in_blocks_of_columns(lab):
    values = np.random.default_rng(0).integers(0, 99, (20_000, 70))
    frame = pd.DataFrame(
        values, [f"chr1:{row}-{row + 9}" for row in range(20_000)], ["HSC", *map(str, range(69))]
    )
    frame.to_parquet(lab.folder / "a.parquet")
    study = lab.load(activity={"file": lab.folder / "a.parquet"})
    np.testing.assert_array_equal(study.activity.values, values)
    assert study.regions["name"].to_list() == list(frame.index)


def test_an_erna_joins_the_region_it_overlaps_most(lab):
    erna = {
        "file": "id HSC Ery\nchr1:550-5100 1 2\nchr2:600-700 3 4\nchr1:100-200 5 6",
        "units": "normalised",
    }
    study = lab.load(erna=erna)
    assert study.ernas["region"].to_list() == [1, 4, 0]
    assert study.regions["name"][4] == "chr2:600-700"
    assert np.isnan(study.activity.values).all(axis=1).tolist() == [False] * 4 + [True]
    alone = lab.load(erna=erna, activity=None)
    assert alone.activity is None
    assert alone.regions["name"].equals(alone.ernas["name"])
