import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stentor import Recording, StentorError
from stentor.corpus.textgrid import read_textgrid
from stentor.papers.lombard2009.analysis.alignments import (
    infer_layout,
    label_ids,
    match_alignments,
    read_alignments,
)
from stentor.papers.lombard2009.analysis.phone_durations import read_phone_table

PHONES = [(0.1, 0.25, "ʃ"), (0.25, 0.5, 'a"')]


def praat_textgrid(path, command="Save as text file"):
    """A TextGrid as Praat itself writes it, which is UTF-16 for these labels."""
    parselmouth = pytest.importorskip("parselmouth")
    call = parselmouth.praat.call
    grid = call("Create TextGrid", 0, 1, "words phones beats", "beats")
    call(grid, "Set interval text", 1, 1, "shah")
    call(grid, "Insert point", 3, 0.5, "x")
    for time in (0.1, 0.25, 0.5):
        call(grid, "Insert boundary", 2, time)
    for place, (_, _, label) in enumerate(PHONES, 2):
        call(grid, "Set interval text", 2, place, label)
    path.parent.mkdir(exist_ok=True)
    call(grid, command, str(path))
    return path


@pytest.mark.parametrize("command", ["Save as text file", "Save as short text file"])
def test_reads_what_praat_writes(tmp_path, command):
    path = praat_textgrid(tmp_path / "a.TextGrid", command)
    expected = {"words": [(0, 1, "shah")], "phones": PHONES}
    assert read_textgrid(path) == expected
    path.write_text(path.read_text("utf-16").rstrip(), "utf-8-sig", newline="\r\n")
    assert read_textgrid(path) == expected


def test_a_folder_of_textgrids_gives_its_phone_tiers(tmp_path):
    praat_textgrid(tmp_path / "ana" / "one.TextGrid")
    (tmp_path / "ana" / "._one.TextGrid").write_bytes(b"\0")
    assert read_alignments(tmp_path) == {"ana/one": PHONES}
    assert read_alignments(tmp_path, tier="words") == {"ana/one": [(0, 1, "shah")]}
    with pytest.raises(StentorError, match=r"no tier segs.*words, phones"):
        read_alignments(tmp_path, tier="segs")


def test_ctm_lines(tmp_path):
    path = tmp_path / "a.ctm"
    path.write_text(";; by hand\nu1 1 0.5 0.25 AA1 0.9\n\nu2\tA\t0\t1\tb_B\n")
    assert read_alignments(path) == {"u1": [(0.5, 0.75, "AA1")], "u2": [(0, 1, "b_B")]}


@pytest.mark.parametrize("line", ["u 1 0 1", "u 1 0,5 1 a", "u 1 0 -1 a", "u 1 0 nan a"])
def test_a_bad_ctm_line_is_named(tmp_path, line):
    (tmp_path / "a.ctm").write_text(f"u 1 0 1 a\n{line}\n")
    with pytest.raises(StentorError, match="line 2"):
        read_alignments(tmp_path / "a.ctm")


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    long = praat_textgrid(folder / "a.TextGrid").read_text("utf-16")
    short = praat_textgrid(folder / "a.TextGrid", "Save as short text file").read_text("utf-16")
    return folder, [
        ("a.TextGrid", long, read_alignments),
        ("a.TextGrid", short, read_alignments),
        ("a.ctm", "u 1 0 1 a\nu 1 1 2 b\n", read_alignments),
        ("a.csv", "phone,class\na,vowel\nb,stop\n", read_phone_table),
    ]


@given(st.floats(0, 1), st.integers(0, 300), st.text('\n" =-.019e[]{},', max_size=6))
def test_damaged_files_give_a_result_or_a_message(originals, place, cut, insert):
    folder, files = originals
    for name, text, read in files:
        at = int(place * len(text))
        (folder / name).write_text(text[:at] + insert + text[at + cut :], "utf-8")
        with contextlib.suppress(StentorError):
            read(folder / name)


def test_alignments_find_their_recordings():
    recordings = [
        Recording("/x/ana/one.wav"),
        Recording("/x/bo/one.wav"),
        Recording("/x/bo/two.flac"),
        Recording("/x/long.wav", extra={"utterance": "u.7"}),
        Recording("/x/cy/one.wav"),
    ]
    ids = ["bo/one", "ana/one", "two.flac", "u.7", "long"]
    assert match_alignments(recordings, ids) == {0: "ana/one", 1: "bo/one", 2: "two.flac", 3: "u.7"}
    with pytest.raises(StentorError, match="cannot tell whether the alignment one"):
        match_alignments(recordings, ["one"])


def test_unlisted_ids_are_labelled_like_the_listed():
    listed = {
        "x_s1_l": Recording("a", "s1", "f", "lombard"),
        "y_s1_p": Recording("b", "s1", "f", "normal"),
        "z_s2_l": Recording("c", "s2", "m", "lombard"),
    }
    layout = infer_layout(listed, ["effort"])
    assert layout == "{}_{speaker}_{effort}"
    found = label_ids(["w_s2_p", "w_s3_l"], layout, listed)
    labels = [(r.speaker, r.sex, r.effort) for r in found]
    assert labels == [("s2", "m", "normal"), ("s3", None, "lombard")]
    assert infer_layout({"x_s1_l": listed["x_s1_l"]}, ["effort"]) is None
    with pytest.raises(StentorError, match="odd does not fit"):
        label_ids(["odd"], layout, listed)
