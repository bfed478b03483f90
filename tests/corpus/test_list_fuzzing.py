"""Whatever is in a list, its reader gives a result or a StentorError."""

import os
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stentor import Recording, StentorError, read_corpus
from stentor.evaluation.evaluate import evaluate
from stentor.evaluation.trials import read_trials

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "150"))
ODD = [
    *("", " ", "\n", "\r", '"', "'=", ",", ";", "\t", "|", "#", "\ufeff", "\x85", "²", "٣"),
    *("0", "1", "-1", "1,5", "1.234", "1e308", "-1e999", "nan", "target", "r", "Ana", "ana"),
    *(".", "..", "/", "~/", "C:", "\\", "é" * 300, "a" * 300, "a.wav"),
]
CORPUS = [Recording("x/a.wav", "Ana"), Recording("r.wav", "Bo")]
SCORES = "known;questioned;log10_lr;target;known_speaker\n" + "".join(
    f"{i};{i}b;{i};1;s{i}\n{i};{(i + 1) % 6}b;1;0;s{i}\n" for i in range(6)
)
READERS = {
    "list.csv": ("path,speaker,sex,effort,channel\na.wav,Ana,f,soft,1\n", read_corpus),
    "wav.scp": ("r a.wav\ns b.wav\n", lambda path: read_corpus(path.parent)),
    "segments": ("u r 0 1\nv r 1 -1\n", lambda path: read_corpus(path.parent)),
    "utt2spk": ("r Ana\n", lambda path: read_corpus(path.parent)),
    "trials.csv": ("known,questioned,target,known_speaker\na.wav,b.wav,1,Ana\n", read_trials),
    "voxceleb": ("1 x/a.wav x/b.wav\n0 x/a.wav y/c.wav\n", read_trials),
    "trials": ("Ana r nontarget\na r nontarget\n", lambda path: read_trials(path, corpus=CORPUS)),
    "scores.csv": (SCORES, lambda path: evaluate(path, by="known", resamples=3)),
    "scores": ("a b 1.5\na c -2\n", lambda path: evaluate(path, key=path.with_name("key"))),
}
edits = st.tuples(
    st.integers(0, 300), st.integers(0, 6), st.sampled_from(ODD) | st.text(max_size=3)
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", READERS)
def test_damaged_lists(tmp_path, name):
    clean, read = READERS[name]
    (tmp_path / "wav.scp").write_text("r a.wav\n")
    (tmp_path / "key").write_text("a b target\na c nontarget\n")
    (path := tmp_path / name).write_text(clean)
    assert read(path)

    @settings(max_examples=EXAMPLES)
    @given(st.lists(edits, min_size=1, max_size=3))
    def damage(changes):
        text = clean
        for place, length, insert in changes:
            start = len(text) - place % (len(text) + 1)
            text = text[:start] + insert + text[start + length :]
        path.write_bytes(text.encode())
        with suppress(StentorError):
            read(path)

    damage()
