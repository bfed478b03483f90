"""The recordings that training may use. docs/vad.md credits them, and names those kept out."""

from contextlib import closing
from pathlib import Path

import numpy as np

from stentor import Recording, RecordingError, read_corpus
from stentor.audio.decode import decode_windows
from stentor.audio.spectrum import RATE

GLEST = "games/megaglest/**/"
SCRATCH = "scratch/Media/Sounds/"
CITY = "games/lincity-ng/sounds/"
SONIC_PI = "sonic-pi/samples/"

# Patterns under Debian's usr/share. Sounds that hold words, or may, are left out.
MUSIC = (
    "games/singularity/music/**/*.ogg",
    "hyperrogue/music/*.ogg",
    "scummvm/drascula/audio/*.ogg",
    *(GLEST + name for name in ("music_*.ogg", "menu_music.ogg", "intro_music.ogg")),
    *(SCRATCH + name for name in ("Music Loops/[!H]*", "Instruments/*")),
    *(SONIC_PI + name for name in ("loop_*", "guit_*", "ambi_*")),
)
ANIMALS = (
    SCRATCH + "Animal/*",
    SONIC_PI + "misc_crow*",
    *(
        f"{GLEST}{name}*.*"
        for name in (
            *("chicken", "cow_", "mudchute", "pig_", "sheep", "bull_", "eagle_", "hawk", "owl"),
            *("wolf", "rooster", "good_morning", "ele", "bee", "dragon_"),
        )
    ),
    *(f"hyperrogue/sounds/{name}*" for name in ("seen-frog", "seen-woof", "seen-eagle", "mouse")),
)
BODIES = tuple(SCRATCH + f"Human/{name}*" for name in ("Cough", "Sneeze", "Slurp", "Foot", "Fin"))
THINGS = (
    *(SCRATCH + name for name in ("Effects/*", "Electronic/*", "Percussion/*")),
    *(SONIC_PI + name for name in ("perc_*", "elec_*", "glitch_*", "vinyl_*", "tabla_*", "drum_*")),
    *(SONIC_PI + name for name in ("mehackit_*", "bass_*")),
    *(f"{GLEST}*{name}*.*" for name in ("_hit", "_walk", "_fall", "_fly", "anvil", "_mine")),
    *(f"hyperrogue/sounds/{name}*" for name in ("pickup", "hit-[acs]", "splash", "*gate", "orb")),
    *(CITY + name for name in ("Black*", "Build*", "Raze*", "Pottery*", "Monument*", "Window*")),
)
NOISES = (
    *(CITY + name for name in ("Industry*", "Rail*", "Water*", "Power*", "Wind[M]*", "*Mine*")),
    *(CITY + name for name in ("Mill*", "Rocket*", "Harbor*", "Park*", "Fire[0-9]*", "Dirt*")),
    *(CITY + name for name in ("Recycle*", "Tip*", "Green*", "Substation*")),
    *(f"{GLEST}{name}*.ogg" for name in ("rain", "wind", "day", "night", "desertday", "sunny")),
    *(SCRATCH + f"Effects/{name}*" for name in ("Motor", "Car", "Sewing", "WaterR", "Typing")),
)
SOUNDFONT = "sounds/sf2/FluidR3_GM.sf2"
LONGEST_SECONDS = 100


def read(path: Path) -> np.ndarray:
    """The start of a file's first channel."""
    with closing(decode_windows(Recording(path, channel=1), seconds=LONGEST_SECONDS)) as windows:
        return next(windows).samples


def read_all(folder: Path, patterns: tuple[str, ...]) -> list[np.ndarray]:
    """Each sound once, without the silence at its ends."""
    paths = {}
    for pattern in patterns:
        if not (found := sorted(folder.glob(pattern))):
            raise SystemExit(f"{folder} holds no {pattern}; docs/vad.md lists the packages")
        paths |= {path.name: path for path in found}
    sounds = []
    for path in paths.values():
        try:
            samples = read(path)
        except RecordingError:
            continue
        heard = np.flatnonzero(np.abs(samples) > np.abs(samples).max() / 300)
        if len(heard) and heard[-1] - heard[0] > RATE // 20:
            sounds.append(samples[heard[0] : heard[-1]])
    return sounds


def read_sounds(data: Path, share: Path) -> dict[str, list[np.ndarray]]:
    esc = data / "sounds" / "not-speech"
    return {
        "music": read_all(share, MUSIC),
        "babies": read_all(esc, ("baby-*",)) + read_all(share, (SCRATCH + "Human/Baby*",)),
        "pets": read_all(esc, ("dog-*", "rooster-*")),
        "animals": read_all(share, ANIMALS),
        "bodies": read_all(esc, ("sneeze-*",)) + read_all(share, BODIES),
        "things": read_all(esc, ("clock-*", "fire-*")) + read_all(share, THINGS),
        "engines": read_all(esc, ("chainsaw-*", "helicopter-*")),
        "noises": read_all(share, NOISES),
    }


def read_speech(data: Path) -> dict[str, list[np.ndarray]]:
    """The corpora whose licences let them train what ships, by their part in training."""
    speech: dict[str, list[np.ndarray]] = {}
    for corpus in ("background", "emodb", "lombard-grid"):
        for recording in read_corpus(data / "speech" / corpus):
            name = f"emodb {recording.effort}" if corpus == "emodb" else corpus
            speech.setdefault(name, []).append(read(recording.path))
    return speech
