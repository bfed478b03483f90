from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from praatio import textgrid
from pyannote.database.util import load_rttm

import stentor
from stentor.diarization import diarizer
from stentor.diarization.annotations import segment_row
from stentor.diarization.clustering import smooth
from support import KNOWN, RATE, joined, samples, save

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


def test_the_enrolled_are_named_and_the_stranger_is_one_voice(campplus, meeting):
    scan = stentor.scan(meeting, known=KNOWN, model=campplus)
    assert main_voices(scan) == ["john", "voice-1", "ljspeech"] * 2
    assert all(a.start < a.end <= b.start for a, b in pairwise(scan.segments))
    assert all((s.speaker is not None) == (s.decision == "match") for s in scan.segments)


def test_without_a_store_or_a_segmenter_the_voices_are_told_apart(campplus, meeting, caplog):
    scan = stentor.scan(meeting, model=campplus)
    assert main_voices(scan) == ["voice-1", "voice-2", "voice-3"] * 2
    assert {segment.log10_lr for segment in scan.segments} == {None}
    assert "stentor models install segmentation" in caplog.text


def test_voices_last_from_block_to_block(meeting, campplus, segmentation, monkeypatch):
    monkeypatch.setattr(diarizer, "WINDOW_SECONDS", 10)
    monkeypatch.setattr(diarizer, "BLOCK_WINDOWS", 1)
    assert (
        main_voices(stentor.scan(meeting, model=campplus)) == ["voice-1", "voice-2", "voice-3"] * 2
    )


@pytest.mark.parametrize("count", [1, 2, 4])
def test_the_number_of_speakers_can_be_fixed(tmp_path, cli, count):
    path = save(tmp_path / "three.wav", joined(*TURNS[:3])[0])
    lines = cli("scan", path, "--speakers", count, "--format", "jsonl").lines
    assert {line["voice"] for line in lines} == {f"voice-{n + 1}" for n in range(count)}


def test_an_interruption_is_an_overlap_in_every_output(tmp_path, campplus, segmentation):
    first, second = samples("john", "smoke"), samples("ljspeech", "bridge")
    start, end = len(first) / RATE - 1.5, len(first) / RATE
    signal = np.pad(second / second.std(), (round(start * RATE), 0))
    signal[: len(first)] += first / first.std()
    path = save(tmp_path / "call.wav", signal / 30)
    scan = stentor.scan(path, model=campplus)
    assert all(a.end <= b.start for a, b in pairwise(scan.segments))
    assert {(s.voice, s.overlap) for s in scan.segments if s.overlap} == {("voice-1", ("voice-2",))}
    stentor.write_rttm(scan, rttm := tmp_path / "call.rttm")
    stentor.write_textgrid(scan, grid := tmp_path / "call.TextGrid")
    both = load_rttm(rttm)["call"].get_overlap().extent()
    assert [both.start, both.end] == pytest.approx([start, end], abs=0.4)
    tier = textgrid.openTextgrid(str(grid), includeEmptyIntervals=False).getTier("overlap")
    assert {entry.label for entry in tier.entries} == {"voice-1 + voice-2"}
    for labels in (rttm, grid):
        alone = stentor.select_label(stentor.Recording(path), labels, "voice-1").spans
        assert alone[-1][1] == pytest.approx(both.start, abs=0.01)


def test_no_turn_goes_on_across_a_silence(builtin, segmentation):
    words = samples("ljspeech", "bees")[RATE // 2 : 2 * RATE]
    scan = stentor.scan((np.tile(np.pad(words, (0, RATE // 2)), 3), RATE), model=builtin)
    assert [(s.start + 0.5) // 2 for s in scan.segments] == [0, 1, 2]
    assert [s.end // 2 for s in scan.segments] == [0, 1, 2]


def test_a_stranger_has_one_label_in_every_file(cli, tmp_path):
    (calls := tmp_path / "calls").mkdir()
    save(calls / "a.wav", joined(("john", "smoke"), ("cori", "smoke"))[0])
    save(calls / "b.wav", np.zeros(RATE))
    save(calls / "c.wav", joined(("ljspeech", "bees"), ("john", "bees"))[0])
    outputs = ("--rttm", tmp_path / "all.rttm", "--textgrid", tmp_path / "grids")
    done = cli("scan", calls, *outputs, "--format", "jsonl")
    heard = dict.fromkeys((line["file"][-5], line.get("voice")) for line in done.lines)
    assert (done.status, list(heard)) == (
        1,
        [("a", "voice-1"), ("a", "voice-2"), ("b", None), ("c", "voice-3"), ("c", "voice-1")],
    )
    assert load_rttm(tmp_path / "all.rttm")["c"].labels() == ["voice-1", "voice-3"]
    assert sorted(p.name for p in (tmp_path / "grids").iterdir()) == ["a.TextGrid", "c.TextGrid"]
    refused = cli("scan", calls, save(tmp_path / "a.flac", np.zeros(9)), "--rttm", tmp_path / "x")
    assert (refused.status, "would both be a" in refused.err) == (2, True)


def test_no_evidence_for_somebody_stands_beside_a_strangers_label():
    turn = stentor.Segment("a.wav", 0, 1, "inconclusive", None, "voice-1", "normal", 0, "ana", 0.8)
    assert "ana" not in segment_row(turn)["Evidence"]
    named = replace(turn, decision="match", speaker="ana", voice="ana")
    assert segment_row(named)["Evidence"] == "6.3 to 1 for ana"


def test_times_stay_right_across_windows_and_silence(store):
    speech = joined(("john", "smoke"))[0]
    signal = np.zeros(200 * RATE, np.float32)
    for start in (58, 190):
        signal[start * RATE :][: len(speech)] = speech
    segments = stentor.scan((signal, RATE), store=store).segments
    for start in (58, 190):
        first, *_, last = (s for s in segments if (s.start < 100) == (start < 100))
        assert (first.speaker, last.speaker) == ("john", "john")
        assert [first.start, last.end - len(speech) / RATE] == pytest.approx([start] * 2, abs=0.5)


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
