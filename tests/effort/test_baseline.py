from statistics import median

import pytest

import stentor
from stentor import Refusal, StentorError
from support import KNOWN, TEXTS, clip, faster, spoken


def levels(audio, **options):
    return [result.level for result in stentor.detect(audio, **options)]


def test_a_high_voice_is_normal_against_its_own_baseline_and_a_rise_is_not():
    def high(text, effort, factor=1.35):
        return spoken("ljspeech", text, effort=effort, change=lambda x: faster(x, factor))

    normal = [high(text, "normal") for text in TEXTS[:3]]
    baseline = [*normal, high("ferry", "shouted", 2), spoken("john", "bees")]
    tests = [high("smoke", None), high("smoke", None, 2)]
    same, risen = stentor.detect(tests, baseline=baseline)
    assert same.baseline_level == pytest.approx(median(levels(normal)))
    assert same.level == pytest.approx(levels(tests)[0] - same.baseline_level)
    assert (same.effort, same.speaker) == ("normal", "ljspeech")
    assert next(stentor.detect(tests)).effort != "normal" and risen.effort != "normal"


def test_a_file_finds_its_speaker_or_is_refused():
    audio = [clip("john", "bees"), clip("john", "smoke"), spoken("cori", "bees")]
    listed, unknown, absent = stentor.detect(audio, baseline=KNOWN)
    assert listed.speaker == "john"
    assert isinstance(unknown, Refusal) and "speaker is unknown" in unknown.error
    assert "no normal speech of cori" in absent.error


def test_one_persons_baseline_needs_no_names(cli):
    path = clip("john", "bees")
    (line,) = cli("detect", path, "--baseline", path, "--format", "jsonl").lines
    assert (line["level"], line["effort"]) == (0, "normal")
    assert cli("detect", clip("john", "smoke"), "--baseline", KNOWN / "john").status == 0


def test_a_baseline_that_cannot_serve_is_refused():
    two = [spoken("john", "bees"), spoken("cori", "bees")]
    with pytest.raises(StentorError, match="the baseline names none"):
        stentor.detect(two, baseline=KNOWN / "john")
    with pytest.raises(StentorError, match="no recording of the baseline is normal"):
        stentor.detect(two, baseline=[spoken("john", "ferry", effort="shouted")])
