from pathlib import Path

import pytest

from stentor import Recording, StentorError
from stentor.evaluation.trials import read_trials


@pytest.fixture
def read(tmp_path):
    def call(text, name="trials", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_trials(tmp_path / name, **options)

    return call


@pytest.fixture
def kaldi(tmp_path):
    utterances = ["a1", "a2", "a3", "b1", "b2"]
    (folder := tmp_path / "data").mkdir()
    (folder / "wav.scp").write_text("".join(f"u-{u} {u}.wav\n" for u in utterances))
    (folder / "utt2spk").write_text("".join(f"u-{u} {u[0]}\n" for u in utterances))
    return folder


def pairs(trials):
    stems = [r.path.stem for r in trials.recordings]
    return [
        ("+".join(stems[i] for i in trials.sides[known]), stems[questioned])
        for known, questioned in zip(trials.known, trials.questioned, strict=True)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "known,questioned,target\nx/a.wav,x/b.wav,1\nx/a.wav,y/c.wav,0\n",
        "\ufeffTest 1\nTarget;Questioned;Known\nTRUE;x\\b.wav;x\\a.wav\n;;\n0,0;y\\c.wav;x\\a.wav",
        "x/a.wav x/b.wav target\n\n# strangers\nx/a.wav\ty/c.wav  nontarget\n",
        "1 x/a.wav x/b.wav\r\n0 x/a.wav y/c.wav\r\n",
    ],
    ids=["csv", "spreadsheet", "kaldi", "voxceleb"],
)
def test_every_format_gives_the_same_trials(read, tmp_path, text):
    trials = read(text)
    assert pairs(trials) == [("a", "b"), ("a", "c")]
    assert trials.target.tolist() == [True, False]
    assert {r.path.parent for r in trials.recordings} == {tmp_path / "x", tmp_path / "y"}


def test_each_file_stands_once_and_namesakes_stay_apart(read, tmp_path):
    trials = read(f"x/a.wav y/a.wav\n./x/a.wav {tmp_path}/y/a.wav\ny/a.wav x/a.wav\n")
    assert (len(trials), len(trials.recordings), len(trials.sides)) == (3, 2, 2)
    assert trials.cells["known"] == ["x/a.wav", "./x/a.wav", "y/a.wav"]
    assert trials.target is None


def test_speakers_give_the_targets_and_further_columns_stay(read):
    header = "known,questioned,Known Speaker,questioned_speaker,room\n"
    trials = read(header + "a.wav,b.wav,007,007,hall\na.wav,c.wav,007,7,yard\n")
    assert trials.target.tolist() == [True, False]
    assert list(trials.cells) == ["known", "questioned", "room"]
    assert read(header + "a.wav,b.wav,unknown,unknown,hall\n").target is None


def test_voxceleb_speakers_are_first_folders_unless_the_targets_disagree(read, tmp_path):
    (root := tmp_path / "wav").mkdir()
    trials = read("1 id1/v/a.wav id1/w/b.wav\n0 id1/v/a.wav id2/w/c.wav\n", root=root)
    assert (trials.known_speakers, trials.questioned_speakers) == (["id1"] * 2, ["id1", "id2"])
    assert root / "id1/v/a.wav" in [r.path for r in trials.recordings]
    assert read("0 wav/a.wav wav/b.wav\n").known_speakers == [""]


def test_a_kaldi_speaker_is_known_by_the_recordings_that_are_not_questioned(read, kaldi, caplog):
    trials = read("a u-a3\nb u-a3\nu-a1 b2\n", corpus=kaldi)
    assert pairs(trials) == [("a1+a2", "a3"), ("b1", "a3"), ("a1", "b2")]
    assert trials.target.tolist() == [True, False, False]
    assert len(trials.recordings) == 5
    assert "leave out those that the list questions" in caplog.text
    with pytest.raises(StentorError, match="line 1: every recording of b "):
        read("b u-b1\nb u-b2\n", corpus=kaldi)
    with pytest.raises(StentorError, match=r"line 2: u-c1 is not a file .* nor an id"):
        read("a u-b1\na u-c1\n", corpus=kaldi)


def test_paths_take_the_labels_of_the_corpus(read, tmp_path):
    corpus = [Recording(tmp_path / x / "a.wav", x, effort="shouted", channel=2) for x in "xy"]
    assert set(read("x/a.wav y/a.wav\n", corpus=corpus).recordings) == set(corpus)
    with pytest.raises(StentorError, match=r"a may be .* give its path"):
        read("x a\n", corpus=corpus)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "lists no trials"),
        ("known,questioned\n", "lists no trials"),
        ("enrol,test\na.wav,b.wav\n", "line 1: expected a CSV header"),
        ("known,questioned\na.wav,\n", "line 2: the path is empty"),
        ("known,questioned,target\na.wav,b.wav,1\na.wav,c.wav,\n", "line 3: the target is empty"),
        ("a.wav b.wav target\na.wav c.wav maybe\n", "line 2: the target is 'maybe'"),
        ("1 a.wav b.wav\n0 my a.wav c.wav\n", "line 2: 4 fields"),
        ("spk utt target\n", "line 1: utt is not a file .* need `corpus=`"),
        ("known,questioned,known_speaker\na.wav,b.wav,Ana\nc.wav,b.wav,ana\n", "one speaker"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(StentorError, match=cause):
        read(text)


def test_a_mistyped_root_is_refused(read):
    with pytest.raises(StentorError, match="no folder"):
        read("1 a.wav b.wav\n", root=Path("no", "such"))
