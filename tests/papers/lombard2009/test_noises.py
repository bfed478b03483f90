import numpy as np
import pytest

from stentor.papers.lombard2009.noises import waterfall
from support import RATE


def test_a_waterfall_follows_a_sweep():
    time = np.arange(4 * RATE) / RATE
    drawn = waterfall(np.sin(2 * np.pi * (500 * time + 500 * time**2)))
    assert drawn.levels_db.argmax(axis=1) * 31.25 == pytest.approx(
        500 + 1000 * drawn.seconds, abs=50
    )
