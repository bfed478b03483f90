"""Finding the recordings in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from stentor.base.errors import StentorError

AUDIO_SUFFIXES = frozenset(
    """.3g2 .3ga .3gp .aac .ac3 .aif .aifc .aiff .amr .ape .asf .au .avi .awb .bwf .caf .dss .flac
    .flv .gsm .m2ts .m4a .m4b .m4v .mka .mkv .mov .mp2 .mp3 .mp4 .mpeg .mpg .mts .mxf .nist .oga
    .ogg .ogv .opus .rf64 .snd .sph .spx .ts .voc .w64 .wav .wave .weba .webm .wma .wmv .wv
    """.split()  # noqa: SIM905
)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def audio_files(folder: Path, _above: frozenset[str] = frozenset()) -> Iterator[Path]:
    """Yield the audio and video files below `folder`, sorted, following links but no loops."""
    real = os.path.realpath(folder)
    if real in _above:
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise StentorError(f"cannot read the folder {folder}: {error.strerror}") from error
    for entry in entries:
        if is_hidden(entry.name):
            continue
        path = folder / entry.name
        if path.is_dir():
            yield from audio_files(path, _above | {real})
        elif path.suffix.lower() in AUDIO_SUFFIXES:
            yield path
