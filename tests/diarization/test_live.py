"""Endpointing against planted times, and `listen` as a program and as a command."""

import io
import json
import os
import signal
import subprocess
import tracemalloc
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stentor
from serving import burst
from stentor.audio.encode import as_pcm
from stentor.diarization.endpointing import LONGEST, Endpointer, Playout
from support import KNOWN, RATE, clip, joined, process, save

RAW = {"raw_rate": RATE, "raw_encoding": "s16le"}
NOISE = np.random.default_rng(0).normal(0, 1e-3, 60 * RATE).astype(np.float32)


@cache
def log(*voices, text="ferry", gap=1.0):
    """Bursts in faint noise, and the start and end of each."""
    parts = [np.pad(burst(voice, text), (round(gap * RATE), 0)) for voice in voices]
    ends = np.cumsum([len(part) for part in parts]) / RATE
    sound = np.concatenate([*parts, np.zeros(RATE, np.float32)])
    return sound + NOISE[: len(sound)], [(end - 2.5, end) for end in ends]


@pytest.fixture(scope="module")
def neural(campplus, tmp_path_factory):
    """The options for a store of john and ljspeech."""
    options = {"store": tmp_path_factory.mktemp("neural") / "voices.db", "model": campplus}
    stentor.enroll_corpus(KNOWN, **options)
    return options


def cut(sound, cuts):
    """Each utterance, with the seconds that had been pushed when it came."""
    endpointer, heard = Endpointer(), 0
    for block in np.split(sound[:, None], cuts):
        heard += len(block)
        yield from ((each, heard / RATE) for each in endpointer.push(block))


def test_an_utterance_is_whole_and_comes_soon_after_its_end():
    sound, planted = log("john", "cori", "ljspeech")
    found = list(cut(sound, range(160, len(sound), 160)))
    assert len(found) == 3
    for (utterance, when), (start, end) in zip(found, planted, strict=True):
        assert start - 0.4 < utterance.start < start
        assert end < utterance.start + len(utterance.samples) / RATE < when < end + 0.65
        at = round(utterance.start * RATE)
        assert (utterance.samples[:, 0] == sound[at : at + len(utterance.samples)]).all()


@settings(max_examples=8)
@given(st.lists(st.integers(0, 8 * RATE), max_size=30))
def test_the_size_of_blocks_changes_nothing(cuts):
    sound, _ = log("john", "cori")
    whole, parted = (
        [(u.start, len(u.samples)) for u, _ in cut(sound, c)] for c in ([], sorted(cuts))
    )
    assert parted == whole != []


def test_endless_talk_is_cut_with_nothing_lost_or_heard_twice():
    sound = np.tile(burst("john"), 20)
    found = [each for each, _ in cut(np.pad(sound, (0, RATE)), [])]
    assert max(len(each.samples) for each in found) < (LONGEST / 100 + 1) * RATE < len(sound) / 2
    assert (np.concatenate([each.samples[:, 0] for each in found])[: len(sound)] == sound).all()


def test_times_do_not_drift_wherever_an_onset_falls_between_two_looks():
    said = burst("john")[RATE // 2 :][:RATE]
    parts = [np.pad(said, (RATE + 320 * phase, 0)) for phase in range(40)]
    found = [each for each, _ in cut(np.concatenate([*parts, np.zeros(RATE, np.float32)]), [])]
    onsets = np.cumsum([len(part) for part in parts]) / RATE - 1
    leads = onsets - [each.start for each in found]
    assert np.ptp(leads) < 0.005


def test_memory_stays_flat():
    endpointer, sound = Endpointer(), np.append(log("john")[0], NOISE[: 10 * RATE])[:, None]
    endpointer.push(sound)
    tracemalloc.start()
    held = [endpointer.push(sound) and tracemalloc.get_traced_memory()[0] for _ in range(6)]
    tracemalloc.stop()
    assert 0 < held[-1] < held[0] + sound.nbytes / 4


def test_times_go_on_after_a_flush():
    endpointer, said = Endpointer(), burst("john")[:, None]
    found = [each for _ in range(2) for each in endpointer.push(said) + endpointer.flush()]
    assert [each.start for each in found] == [0, 2.5]
    assert endpointer.flush() == []


def test_a_source_that_sends_in_bursts_is_waited_for():
    playout = Playout()
    assert playout.patience(5) is None
    for _ in range(50):
        playout.received(0.02, 5)
    assert playout.patience(5) == pytest.approx(1.5)
    playout.received(600, 6)
    assert playout.patience(6) == 3.5
    playout.received(0, 10)
    assert playout.patience(10) is None


@pytest.mark.parametrize("ending", ["wav", "ogg", "mp3", "ts", "ul"])
def test_a_stream_in_any_format_gives_the_planted_turns(neural, tmp_path, ending):
    sound, planted = log("john", "ljspeech", "john")
    options = {"ogg": {"codec": "libopus"}, "ul": {"rate": 8_000, "container": "mulaw"}}
    path = save(tmp_path / f"log.{ending}", sound, **options.get(ending, {}))
    with path.open("rb") as stream:
        turns = list(stentor.listen(stream, **neural))
    assert [turn.speaker for turn in turns] == ["john", "ljspeech", "john"]
    assert np.allclose([(turn.start, turn.end) for turn in turns], planted, atol=0.25)
    if ending == "wav":
        scanned = stentor.scan(path, **neural).segments
        assert [turn.speaker for turn in turns] == [turn.speaker for turn in scanned]


def test_unknown_voices_keep_their_labels(campplus):
    sound, _ = joined(
        ("john", "ferry"), ("cori", "bees"), ("john", "smoke"), ("cori", "smoke"), pause=1
    )
    turns = stentor.listen(io.BytesIO(as_pcm(sound)), anonymous=True, model=campplus, **RAW)
    voices = [turn.voice for turn in turns]
    assert [a for a, b in zip(voices, ["", *voices], strict=False) if a != b] == [
        "voice-1",
        "voice-2",
    ] * 2


def test_two_people_with_no_pause_between_them_are_two_turns(neural):
    sound = np.concatenate([burst("john", "smoke", 3), burst("ljspeech", "smoke", 3)])
    turns = list(stentor.listen(io.BytesIO(as_pcm(sound)), **neural, **RAW))
    assert [turn.candidate for turn in turns] == ["john", "ljspeech"]
    assert turns[1].start == pytest.approx(3, abs=0.6)


def test_each_turn_is_heard_on_its_own_channel(store, tmp_path):
    john, lj = (np.pad(burst(voice), RATE) for voice in ("john", "ljspeech"))
    sound = np.concatenate([np.c_[john, -john], np.c_[0 * lj, lj], np.c_[john, lj]])
    *turns, both = stentor.listen(path := save(tmp_path / "call.wav", sound), store=store)
    assert [turn.candidate for turn in turns] == ["john", "ljspeech"]
    assert "different talkers" in both.error
    assert [t.candidate for t in stentor.listen(path, store=store, channel=1)] == ["john"] * 2


def test_what_cannot_be_heard_is_refused(cli, tmp_path):
    (notes := tmp_path / "notes.wav").write_text("Dear Sir, " * 500)
    for words, cause in [
        ([notes], "too damaged to read; raw samples need --raw-encoding"),
        ([tmp_path / "none"], "no such file"),
        ([tmp_path], "directory"),
        ([clip("john", "smoke"), "--store", tmp_path / "typo.db"], "there is no store"),
    ]:
        done = cli("listen", *words)
        assert (done.status, cause in done.err) == (2, True), done.err


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("named", [False, True])
def test_a_pipe_gives_each_turn_while_it_is_open_and_follows_the_store(tmp_path, named):
    header = save(tmp_path / "one.wav", NOISE[:160]).read_bytes().partition(b"data")[0]
    os.mkfifo(fifo := tmp_path / "radio")
    with (
        process("listen", fifo if named else "-", stdin=subprocess.PIPE) as running,
        fifo.open("wb") if named else running.stdin.buffer as pipe,
    ):

        def say(data):
            pipe.write(data + as_pcm(burst("john")))
            pipe.flush()
            return json.loads(running.stdout.readline())

        assert say(header + b"data\xff\xff\xff\xff")["voice"] == "voice-1"
        stentor.enroll("john", KNOWN / "john")
        assert say(b"")["candidate"] == "john"
        running.send_signal(signal.SIGINT)
        assert running.wait(120) == 130
        assert "Traceback" not in running.stderr.read()
