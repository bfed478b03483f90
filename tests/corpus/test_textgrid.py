import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio.textgrid import IntervalTier, PointTier, Textgrid

from stentor import StentorError
from stentor.corpus.textgrid import read_textgrid

LONG = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = -2
xmax = 10
tiers? <exists>
size = 1
item []:
    item [1]:
        class = "IntervalTier"
        name = "speaker 1"
        xmin = -2
        xmax = 10
        intervals: size = 3 ! a "comment", 7
        intervals [1]:
            xmin = -2
            xmax = -1
            text = "before"
        intervals [2]:
            xmin = -1
            xmax = 6.25e-05
            text = "see item [3]! intervals [4]:"
        intervals [3]:
            xmin=6.25e-05
            xmax = 10
            text = "say ""ana""
twice"
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_praats_own_spellings_are_read(tmp_path, encoding):
    (path := tmp_path / "a.TextGrid").write_text(LONG, encoding, newline="\r\n")
    assert read_textgrid(path) == {
        "speaker 1": [
            (0, 6.25e-5, "see item [3]! intervals [4]:"),
            (6.25e-5, 10, 'say "ana"\ntwice'),
        ]
    }


@pytest.mark.parametrize(
    "text",
    [
        LONG[:-30],
        LONG.replace("size = 3", "size = 2"),
        LONG.replace("6.25e", "6,25e"),
        "",
        '"' * 99,
    ],
)
def test_a_damaged_grid_is_refused(tmp_path, text):
    (path := tmp_path / "a.TextGrid").write_text(text)
    with pytest.raises(StentorError, match="damaged"):
        read_textgrid(path)


@given(
    st.lists(
        st.text('aé1 "![]=<>', min_size=1).map(str.strip).filter(bool), min_size=1, max_size=5
    ),
    st.sampled_from(["long_textgrid", "short_textgrid"]),
)
def test_what_praatio_writes_is_read_back(tmp_path_factory, labels, form):
    entries = [(i + 0.25, i + 1.0, label) for i, label in enumerate(labels)]
    grid, path = Textgrid(0, 9), tmp_path_factory.mktemp("grid") / "a.TextGrid"
    grid.addTier(PointTier("marks", [(1, "x")], 0, 9))
    grid.addTier(IntervalTier("words", entries, 0, 9))
    grid.save(str(path), form, includeBlankSpaces=True)
    assert read_textgrid(path) == {"words": entries}
