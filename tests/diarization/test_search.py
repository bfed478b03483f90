import os
import stat

import numpy as np
import pytest

import stentor
from planted import MODEL, SIZE, World
from stentor.backend.profiles import Profiles
from stentor.backend.scoring import Backend, Scorer
from stentor.diarization.archive import COPIES, FACTS, Entry, packed
from stentor.diarization.diarizer import Diarizer, Turn
from stentor.diarization.pieces import Piece
from stentor.diarization.survey import Survey
from support import RATE, clip, joined, samples, save

CALLS = {"a.wav": (("john", "smoke"), ("cori", "smoke")), "b.wav": (("ljspeech", "smoke"),)}


@pytest.fixture
def calls(tmp_path):
    (folder := tmp_path / "calls").mkdir()
    for name, turns in CALLS.items():
        save(folder / name, joined(*turns)[0])
    return folder


def entry_of(voiceprints):
    facts, plain, copies = packed([Turn([Piece(0, 1, voiceprint=v)], 0) for v in voiceprints])
    rows, copies = (np.frombuffer(each, np.int8) for each in (plain, copies))
    entry = Entry(60, np.frombuffer(facts, FACTS), rows.reshape(-1, SIZE))
    return entry, copies.reshape(-1, len(COPIES), SIZE)


def scorer_of(voiceprint, **how):
    return Scorer(Backend(MODEL), Profiles.of([[voiceprint]]), **how)


def test_a_kept_turn_scores_as_it_did():
    world = World(0)
    turns = [world.say(n, level, narrow=n == "b") for n in "ab" for level in (0, 1)]
    (entry, copies), scorer = entry_of(turns), scorer_of(world.say("a"))
    kept = [scorer.score(entry.voiceprint(i, copies))[1] for i in range(len(turns))]
    assert kept == pytest.approx(np.array([scorer.score(turn)[1] for turn in turns]), abs=0.02)


def test_the_survey_is_the_scorers_ratio_and_shortlists_the_planted_turns():
    world = World(1)
    calls = [
        [world.say(n, i % 2) for i, n in enumerate(names)] for names in ("bcad", "", "eb", "a")
    ]
    entries = [(10 + place, entry_of(turns)[0]) for place, turns in enumerate(calls)]
    query = world.say("a")
    survey, scorer = Survey.of(scorer_of(query), entries), scorer_of(query, same_channel=True)
    expected = [scorer.score(turn)[1][0] for turns in calls for turn in turns]
    assert scorer.backend.bounds.apply(survey.log_ratios) == pytest.approx(expected, abs=0.02)
    assert list(survey.best(2)) == [(10, [2]), (13, [0])]


def test_false_hits_are_those_of_strangers_drawn_from_the_calibration():
    world = World(2)
    scorer, turn = scorer_of(world.say("a"), same_channel=True), world.say("b")
    survey = Survey.of(scorer, [(0, entry_of([turn] * 50)[0])])
    calibration = scorer.backend.calibration
    expected = calibration.expect(calibration.terms(scorer.match(turn)))
    scores = world.random.normal(expected.impostor, expected.spread, 200_000)
    drawn = scorer.backend.bounds.apply(calibration.log_ratios_of(scores, expected))
    ratios = np.array([-0.5, 0, 1])
    shares = (drawn[:, None] >= ratios).mean(axis=0)
    assert survey.false_hits(ratios) == pytest.approx(50 * shares, rel=0.1)


def test_the_archive_is_embedded_once_for_any_query(cli, calls, tmp_path, monkeypatch):
    embedded, whole = [], Diarizer.whole
    monkeypatch.setattr(Diarizer, "whole", lambda *a: embedded.append(a[1].path.name) or whole(*a))
    (calls / "broken.wav").write_text("no sound")
    save(calls / "quiet.wav", np.zeros(RATE))

    def hits(*query):
        embedded.clear()
        done = cli("search", *query, "--in", calls, "--resume", tmp_path / "r", "--format", "jsonl")
        *lines, refused = done.lines
        assert (done.status, refused["file"]) == (1, str(calls / "broken.wav"))
        assert [line["rank"] for line in lines] == list(range(1, len(lines) + 1))
        for key, order in (("log10_lr", -1), ("expected_false_hits", 1)):
            assert [line[key] for line in lines] == sorted(line[key] for line in lines)[::order]
        return lines[0]["file"][-5:], lines[0]["start"]

    change = len(samples("john", "smoke")) / RATE
    file, start = hits(clip("cori", "bees"))
    assert (file, start > change - 0.5, len(embedded)) == ("a.wav", True, 4)
    file, start = hits(calls / "a.wav", "--time", f"0-{change:.1f}")
    assert (file, start < change - 0.5, embedded) == ("a.wav", True, ["broken.wav"])
    save(calls / "a.wav", samples("cori", "ferry"))
    assert hits(clip("ljspeech", "bees"))[0] == "b.wav"
    assert sorted(embedded) == ["a.wav", "broken.wav"]
    assert os.name != "posix" or stat.S_IMODE((tmp_path / "r").stat().st_mode) == 0o600


def test_samples_in_memory_are_searched(builtin):
    archive = [stentor.Samples(samples(v, "smoke"), RATE, v) for v in ("cori", "john")]
    found = stentor.search(clip("john", "bees"), archive, top=1, model=builtin)
    assert ([hit.file for hit in found.hits], found.recordings) == (["john"], 2)


def test_bad_requests_name_their_cause(cli, calls, store):
    query, before = clip("john", "bees"), store.read_bytes()
    for words, cause in [
        ((query, "--in", calls, "--resume", store), "another kind of file"),
        ((query, "--in", calls, "--time", "0-2"), "is for the query"),
        ((query, "gone.wav", "--in", calls), "the query gone.wav"),
        (("--in", calls, query), "query's recordings first"),
    ]:
        done = cli("search", *words)
        assert (done.status, cause in done.err) == (2, True), done.err
    assert store.read_bytes() == before
