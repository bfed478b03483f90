import numpy as np
import pytest

import stentor
from stentor import Recording, Refusal, Samples
from stentor.audio.copies import Fingerprint, is_copy, phase_locking
from stentor.audio.decode import decode
from stentor.audio.speech import load_speech
from support import RATE, TEXTS, clip, joined, samples, save


def fingerprint(source):
    speech = load_speech(
        source if isinstance(source, Recording) else Recording(Samples(source, RATE))
    )
    return Fingerprint.of(speech.audio.samples, speech.activity.spoken)


@pytest.mark.parametrize("cut", [0, 1, 63, 8_021])
def test_a_trimmed_and_inverted_copy_is_locked_in_phase(cut):
    speech = samples("john", "smoke")
    assert phase_locking(fingerprint(speech), fingerprint(-0.01 * speech[cut:])) > 0.9


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp3", {"rate": 8_000, "bit_rate": 16_000}),
        ("a.m4a", {}),
        ("a.opus", {"bit_rate": 9_000}),
    ],
)
def test_a_re_encoded_excerpt_is_found_in_a_longer_recording(tmp_path, name, options):
    whole, _ = joined(*(("john", text) for text in TEXTS))
    excerpt = decode(
        Recording(save(tmp_path / name, samples("john", "bees")[5_000:35_000], **options))
    )
    assert is_copy(fingerprint(whole), fingerprint(excerpt.samples))
    assert is_copy(fingerprint(excerpt.samples), fingerprint(whole))


def test_the_same_sentence_said_again_is_no_copy(shared):
    recordings = stentor.read_corpus(shared / "speech" / "ravdess")[-32:]
    for first, second in zip(recordings[::2], recordings[1::2], strict=True):
        assert (first.speaker, first.text) == (second.speaker, second.text)
        assert not is_copy(fingerprint(first), fingerprint(second))


def test_compare_refuses_a_copy_but_not_other_speech(tmp_path, builtin):
    copy = save(tmp_path / "copy.mp3", samples("john", "smoke")[RATE // 2 :])
    asked = [copy, clip("john", "bridge")]
    refused, weighed = stentor.compare(clip("john", "smoke"), asked, model=builtin).findings
    assert "same audio" in refused.error
    assert not isinstance(weighed, Refusal)


def test_crosstalk_between_the_sides_of_a_call_is_no_copy(builtin):
    first, second = samples("john", "smoke"), samples("cori", "bees")
    left, right = np.append(first, 0 * second), np.append(0 * first, second)
    for sides, same in (
        ([left + 0.1 * right, right + 0.1 * left], False),
        ([left, left / 3], True),
    ):
        call = Samples(np.column_stack(sides), RATE)
        both = (Recording(call, channel=channel) for channel in (1, 2))
        (finding,) = stentor.compare(*both, model=builtin, one_talker=True).findings
        assert isinstance(finding, Refusal) == same
