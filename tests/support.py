"""The project's own synthetic clips, for tests that need speech."""

from functools import cache
from pathlib import Path

from stentor import Recording
from stentor.audio.decode import decode

ROOT = Path(__file__).parent.parent
KNOWN = ROOT / "examples" / "known"
QUESTIONED = ROOT / "examples" / "questioned"
SEXES = {"john": "m", "ljspeech": "f", "cori": "f"}
TEXTS = ("ferry", "valves", "bees", "smoke", "bridge")
RATE = 16_000


def clip(voice, text):
    """The path of one voice saying one of the five sentences."""
    if text in ("smoke", "bridge"):
        return QUESTIONED / f"{voice}-{text}.opus"
    return (ROOT / "tests" / "data" if voice == "cori" else KNOWN) / voice / f"{text}.opus"


@cache
def samples(voice, text):
    """The same clip at 16 kHz, read-only."""
    decoded = decode(Recording(clip(voice, text))).samples
    decoded.flags.writeable = False
    return decoded
