import pytest
from scipy.signal import lfilter

from stentor.audio.encode import write_audio
from stentor.base.tables import write_table
from support import RATE, SEXES, TEXTS, samples


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Each voice's sentences, and copies with a flatter spectrum that stand for its shouts."""
    folder, rows = tmp_path_factory.mktemp("pairs"), []
    for voice, sex in SEXES.items():
        for text in TEXTS[:4]:
            normal = samples(voice, text)[: 3 * RATE] / 2
            for effort, signal in (("normal", normal), ("shouted", lfilter([1, -0.9], 1, normal))):
                write_audio(folder / (name := f"{voice}-{text}-{effort}.wav"), signal, RATE)
                rows.append(
                    {"path": name, "speaker": voice, "sex": sex, "text": text, "effort": effort}
                )
    write_table(folder / "corpus.csv", rows)
    return folder
