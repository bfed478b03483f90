import numpy as np
import pytest

import stentor
from stentor import Recording, StentorError
from stentor.audio.decode import decode
from support import KNOWN, RATE, clip, samples, save


def radio(signal):
    """Overdriven, with hiss."""
    return 0.5 * np.tanh(20 * signal) + np.random.default_rng(0).normal(0, 0.003, len(signal))


def test_the_population_is_heard_through_the_real_channel(cli, builtin, few, tmp_path):
    script = tmp_path / "script.wav"
    assert cli("case", "script", few, "--output", script).status == 0
    assert "exists" in cli("case", "script", few, "--output", script).err
    played = decode(Recording(script)).samples
    far = save(tmp_path / "far.wav", radio(np.pad(played, (3 * RATE, 0))[: -5 * RATE]), rate=8_000)
    call = save(tmp_path / "call.wav", radio(samples("ljspeech", "smoke")), rate=8_000)
    options = {"population": few, "sex": "f", "model": builtin, "one_talker": True}
    sent = stentor.compare(KNOWN / "ljspeech", call, questioned_via=far, **options)
    heard = sent.population.far_ends["questioned"].heard
    assert list(heard) == list(range(len(heard))) and 9 <= len(heard) < 12
    takes = [
        t for own in sent.population.takes(sent.findings[0].conditions) for t in own if t.probe
    ]
    assert len(takes) >= 2
    for take in takes:  # the limiter has flattened the questioned side alone
        assert take.probe.quality.modulation_db < take.known.voiceprint.quality.modulation_db - 1
    record = stentor.write_comparison_report(sent, tmp_path / "report.html")
    assert "played through the real channel" in (tmp_path / "report.html").read_text("utf-8")
    assert stentor.check_record(record).differences == ()


def test_a_far_end_must_be_of_the_populations_script(builtin, few):
    case = KNOWN / "john", clip("john", "smoke")
    with pytest.raises(StentorError, match="needs the `population=`"):
        stentor.compare(*case, known_via=clip("cori", "bridge"), model=builtin)
    with pytest.raises(StentorError, match=r"cori-bridge.opus: it is not a recording of the scr"):
        stentor.compare(*case, population=few, known_via=clip("cori", "bridge"), model=builtin)
