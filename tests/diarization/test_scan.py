from itertools import pairwise, product

import numpy as np
import pytest
from praatio import textgrid
from pyannote.database.util import load_rttm

import stentor
from stentor.diarization.resegmentation import smooth
from support import RATE, joined, save

TURNS = [(voice, text) for text in ("smoke", "bridge") for voice in ("john", "cori", "ljspeech")]


@pytest.fixture
def meeting(tmp_path):
    return save(tmp_path / "the meeting.wav", joined(*TURNS)[0])


def main_voices(scan):
    """For each turn, the voice that covers the most of it."""
    found = []
    for start, end in joined(*TURNS)[1]:
        cover = {}
        for s in scan.segments:
            cover[s.voice] = cover.get(s.voice, 0) + max(min(end, s.end) - max(start, s.start), 0)
        found.append(max(cover, key=cover.get))
        assert cover[found[-1]] > 0.85 * sum(cover.values())
    return found


def test_smoothing_equals_summing_over_all_paths():
    random = np.random.default_rng(0)
    ratios, prior, change = random.random((4, 3)), random.dirichlet([1] * 3), random.random(4)
    expected = np.zeros((4, 3))
    for path in product(range(3), repeat=4):
        weight = prior[path[0]] * np.prod(ratios[range(4), path])
        for step, (before, after) in enumerate(pairwise(path), 1):
            weight *= (1 - change[step]) * (before == after) + change[step] * prior[after]
        expected[range(4), path] += weight
    assert smooth(ratios, prior, change) == pytest.approx(expected / expected[0].sum())


def test_the_enrolled_are_named_and_the_stranger_is_one_voice(store, meeting):
    scan = stentor.scan(meeting, store=store)
    assert main_voices(scan) == ["john", "voice-1", "ljspeech"] * 2
    assert all(a.start < a.end <= b.start for a, b in pairwise(scan.segments))
    assert all((s.speaker is not None) == (s.decision == "match") for s in scan.segments)


@pytest.mark.parametrize("name", ["builtin", "campplus"])
def test_without_a_store_the_voices_are_told_apart(request, meeting, name):
    scan = stentor.scan(meeting, model=request.getfixturevalue(name))
    assert main_voices(scan) == ["voice-1", "voice-2", "voice-3"] * 2
    assert {segment.log10_lr for segment in scan.segments} == {None}


def test_times_stay_right_across_windows_and_silence(store):
    speech = joined(("john", "smoke"))[0]
    signal = np.zeros(200 * RATE, np.float32)
    for start in (58, 190):
        signal[start * RATE :][: len(speech)] = speech
    found = [(s.speaker, s.start) for s in stentor.scan((signal, RATE), store=store).segments]
    assert found == [("john", pytest.approx(start, abs=0.3)) for start in (58, 190)]


def test_outside_readers_take_the_files_and_names_stay_text(cli, store, meeting, chromium):
    name = '<b>a & "b"'
    stentor.rename_speaker("john", name, store=store)
    rttm, grid, page = (meeting.with_suffix(end) for end in (".rttm", ".TextGrid", ".html"))
    outputs = ("--rttm", rttm, "--textgrid", grid, "--report", page)
    lines = cli("scan", meeting, "--store", store, *outputs, "--format", "jsonl").lines
    expected = [(line["start"], line["end"], line["voice"]) for line in lines]
    assert name in [voice for *_, voice in expected]
    tier = textgrid.openTextgrid(str(grid), includeEmptyIntervals=False).getTier("speaker")
    assert [tuple(entry) for entry in tier.entries] == expected
    tracks = load_rttm(rttm)["the_meeting"].itertracks(yield_label=True)
    assert [(round(t.start, 2), round(t.end, 2), label) for t, _, label in tracks] == [
        (start, end, voice.replace(" ", "_")) for start, end, voice in expected
    ]
    rendered = chromium("--dump-dom", page.as_uri())
    assert "&lt;b&gt;a &amp;" in rendered
    assert "<b>" not in rendered
    for labels in (rttm, grid):
        chosen = stentor.select_label(stentor.Recording(meeting), labels, "ljspeech")
        assert stentor.identify(chosen, store=store)[0].speaker == "ljspeech"


def test_a_recording_without_speech_is_refused_by_name(cli, tmp_path):
    done = cli("scan", save(tmp_path / "quiet.wav", np.zeros(RATE)), "--model", "builtin")
    assert done.status == 2
    assert "quiet.wav: no speech found" in done.err
