"""`enroll` and `identify` on a part of a recording."""

import pytest

from support import clip, joined, save


@pytest.fixture
def call(tmp_path):
    """A file of two people, and the time range of each."""
    signal, times = joined(("cori", "smoke"), ("john", "smoke"))
    return save(tmp_path / "call.wav", signal), *(f"{a:.2f}-{b:.2f}" for a, b in times)


def test_times_belong_to_the_recording_before_them(cli, store, call):
    path, first, second = call
    words = (path, "--time", first, path, "--time", second, clip("ljspeech", "smoke"))
    lines = cli("identify", *words, "--store", store, "--format", "jsonl").lines
    assert [line["speaker"] for line in lines[:2]] == [None, "john"]
    assert lines[2]["candidates"][0]["speaker"] == "ljspeech"


@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_labelled_turn_is_enrolled(cli, store, call, place):
    path, first, _ = call
    rttm = path.with_suffix(".rttm")
    rttm.write_text(f"SPEAKER call 1 0 {first.split('-')[1]} <NA> <NA> voice-1 <NA> <NA>\n")
    words = ["cori", path]
    words[place:place] = ["--labels", rttm, "--label", "voice-1"]
    (line,) = cli("enroll", *words, "--store", store, "--format", "jsonl").lines
    assert line["speech_seconds"] < float(first.split("-")[1])
    done = cli("identify", clip("cori", "bridge"), "--store", store, "--format", "jsonl")
    assert done.lines[0]["candidates"][0]["speaker"] == "cori"


@pytest.mark.parametrize("command", ["enroll", "identify"])
def test_times_are_never_ignored(cli, store, call, command):
    done = cli(command, "--from", call[0].parent, "--time", "0-1", "--store", store)
    assert (done.status, "not for a list" in done.err) == (2, True)
