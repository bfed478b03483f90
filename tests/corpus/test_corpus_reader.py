import math
import unicodedata
from pathlib import Path

import numpy as np
import pytest

from stentor import Recording, StentorError, read_corpus
from stentor.corpus.reader import gather

DECOMPOSED = unicodedata.normalize("NFD", "José")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def listed(folder, text, **options):
    return read_corpus(write(folder, {"list.csv": text}) / "list.csv", **options)


def test_a_list_from_a_spreadsheet(tmp_path):
    first, second = listed(
        tmp_path,
        "\ufeffCase 12;;\n\nPath;Speaker;Sex;Effort;Channel;Mic Type\n"
        "calls\\a.wav;007;Female;Shouted;2.0;lapel\n;;;;;\n"
        f"{tmp_path / 'b.wav'};Unknown;n/a;crowd-80dB;;\n",
    )
    labels = {"sex": "f", "effort": "shouted", "channel": 2, "extra": {"mic_type": "lapel"}}
    assert first == Recording(tmp_path / "calls" / "a.wav", "007", **labels)
    assert second == Recording(tmp_path / "b.wav", effort="crowd-80dB", extra={"mic_type": ""})


def test_a_list_chooses_tracks_and_describes_headerless_audio(tmp_path):
    rows = "path,Track,Raw Rate,Raw Encoding\na.mp4,2,NA,\nb.pcm,,16.000,ALAW"
    first, second = gather(listed(tmp_path, rows), track=1, raw_rate=8_000)
    assert (first.track, first.raw_rate, first.raw_encoding) == (2, 8_000, None)
    assert (second.track, second.raw_rate, second.raw_encoding) == (1, 16_000, "alaw")
    with pytest.raises(StentorError, match="line 2: the raw encoding is 'hls'"):
        listed(tmp_path, "path,raw_encoding\na.pcm,hls")


def test_a_kaldi_segment_may_name_its_channel(tmp_path):
    files = {"wav.scp": "r a.sph", "segments": "a r 0 1 0\nb r 0 1 1\nc r 0 -1 B\nd r 1 2"}
    assert [r.channel for r in read_corpus(write(tmp_path, files))] == [1, 2, 2, None]
    with pytest.raises(StentorError, match=r"line 1 .* the channel is 'left'"):
        read_corpus(write(tmp_path, {"segments": "a r 0 1 left"}))


def test_labels_that_print_alike_are_one(tmp_path):
    rows = f"path,session,room\na.wav,José,José\nb.wav,{DECOMPOSED},{DECOMPOSED}"
    assert {(r.session, r.label("room")) for r in listed(tmp_path, rows)} == {("José", "José")}


def test_either_normal_form_is_one_speaker_and_finds_the_file(tmp_path):
    write(tmp_path, {f"{DECOMPOSED}.wav": ""})
    found = listed(
        tmp_path, f"path,speaker\nJosé.wav,José  Na\nb.wav,{DECOMPOSED}\xa0Na\nc.wav,Nan"
    )
    assert [r.speaker for r in found] == ["José Na", "José Na", "Nan"]
    assert found[0].path.exists()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a.wav,Ana\nb.wav,ana", "are 'Ana' and 'ana' one speaker"),
        ("a.wav,Ana\nb.wav,A\u200bna", "one speaker"),
        ("a.wav,Ana\n\n,Bo", "line 4: the path is empty"),
        ("a.wav,Ana,w", "line 2: the sex is 'w'"),
        ("a.wav,Ana,f,0", "line 2: the channel is '0'"),
        ("a.wav,Ana,f,1.5", "line 2: the channel is '1.5'"),
        ("a.wav,\x1b[1mAna", "line 2: .* cannot be printed"),
        ("a.wav," + "a" * 201, "line 2: .* limited to 200 characters"),
        ("a.wav,Ana\nb.wav,", r"b\.wav has no speaker"),
        ("", "no recordings"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, rows, cause):
    with pytest.raises(StentorError, match=cause):
        listed(tmp_path, f"path,speaker,sex,channel\n{rows}", needs=["speaker"])


@pytest.mark.skipif(Path("C:/a").is_absolute(), reason="drives are real on Windows")
def test_a_path_on_a_windows_drive_is_explained(tmp_path):
    with pytest.raises(StentorError, match=r"line 2: .* Windows drive"):
        listed(tmp_path, "path\nC:\\cases\\a.wav\n")


def test_a_folder_of_speakers_with_strays_and_links(tmp_path):
    names = ["007/day 2/a.WAV", "007/notes.txt", "007/._a.wav", "__MACOSX/a.wav", "loose.mp3"]
    folder = write(tmp_path / "corpus", dict.fromkeys([*names, f"{DECOMPOSED}/a.wav"], ""))
    (folder / "007" / "loop").symlink_to(folder, target_is_directory=True)
    (folder / "bo").symlink_to(write(tmp_path / "away", {"b.flac": ""}), target_is_directory=True)
    found = [(r.speaker, r.path.name) for r in read_corpus(folder)]
    assert found == [("007", "a.WAV"), ("José", "a.wav"), ("bo", "b.flac"), (None, "loose.mp3")]


def test_a_folder_with_a_list_is_read_by_the_list(tmp_path):
    write(tmp_path, {"corpus.csv": "path,speaker\nx/a.wav,Ana\n", "x/a.wav": "", "x/b.wav": ""})
    assert read_corpus(tmp_path) == [Recording(tmp_path / "x" / "a.wav", "Ana")]
    with pytest.raises(StentorError, match="is one recording"):
        read_corpus(tmp_path / "x" / "a.wav")


def test_a_kaldi_directory_with_segments(tmp_path):
    files = {
        "wav.scp": "call my call.wav\r\n",
        "my call.wav": "",
        "segments": "u1 call 0.5 2\nu2 call 2 -1\n",
        "utt2spk": "u1 007\nu2 bo\n",
        "spk2gender": "007 m\n",
        "text": "u1 stand back\n",
        "utt2effort": "u2 Shouted\n",
    }
    first, second = read_corpus(write(tmp_path, files))
    labels = {"session": "call", "spans": ((0.5, 2.0),), "extra": {"utterance": "u1"}}
    assert first == Recording(tmp_path / "my call.wav", "007", "m", text="stand back", **labels)
    assert (second.sex, second.effort, second.spans) == (None, "shouted", ((2, math.inf),))


def test_kaldi_paths_may_start_at_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"data/wav.scp": "u1 audio/a.wav\n", "audio/a.wav": ""}))
    assert read_corpus("data")[0].path == Path("audio/a.wav")


def test_a_command_in_wav_scp_is_refused_and_never_run(tmp_path):
    write(tmp_path, {"wav.scp": f"u1 a.wav\nu2 touch {tmp_path / 'ran'} | \n"})
    with pytest.raises(StentorError, match=r"line 2 \(u2\): this is a shell command"):
        read_corpus(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("wav.scp", "r a.wav\nr b.wav", "line 2 .* listed twice"),
        ("wav.scp", "r", "line 1 .* path is empty"),
        ("segments", "u r 1", "line 1 .* a start and an end"),
        ("segments", "u r 2 1", "from 2 to 1"),
        ("segments", "u r nan 1", "from nan to 1"),
        ("segments", "u other 0 1", "other is not in wav"),
        ("spk2gender", "a q", "spk2gender, line 1 .* the sex is 'q'"),
    ],
)
def test_a_bad_kaldi_file_is_refused_with_its_line(tmp_path, name, text, cause):
    with pytest.raises(StentorError, match=cause):
        read_corpus(write(tmp_path, {"wav.scp": "r a.wav", name: text}))


def test_gather_takes_files_folders_and_samples(tmp_path):
    write(tmp_path, {"b.wav": "", "a.wav": ""})
    found = gather([tmp_path, (np.zeros(9), 8000), Recording("c.wav", channel=1)], channel=2)
    named = [(Path(r.name).name, r.channel) for r in found]
    assert named == [("a.wav", 2), ("b.wav", 2), ("samples", 2), ("c.wav", 1)]
    with pytest.raises(StentorError, match="with their rate"):
        gather(np.zeros(9))
