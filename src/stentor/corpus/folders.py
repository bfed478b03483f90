"""Finding the recordings in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from stentor.base.errors import ListError
from stentor.base.filetypes import AUDIO_SUFFIXES, MEDIA_SIGNATURE, beginning, is_text
from stentor.base.progress import note
from stentor.base.wording import count

SHOWN_FILES = 3


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def audio_files(folder: Path) -> list[Path]:
    """List the audio and video files below `folder`, sorted. A note counts the other files.

    A file with an audio ending is always listed, so that a broken one is refused by name.
    """
    found: list[Path] = []
    others: list[Path] = []
    for path in _files(folder, frozenset()):
        (found if path.suffix.lower() in AUDIO_SUFFIXES or _is_audio(path) else others).append(path)
    if others:
        shown = [str(path.relative_to(folder)) for path in others[:SHOWN_FILES]]
        names = ", ".join(shown + ["..."] * (len(others) > SHOWN_FILES))
        note(f"{folder}: passed over {count(len(others), 'file')} with no audio: {names}")
    return found


def _is_audio(path: Path) -> bool:
    try:
        start = beginning(path)
    except OSError:
        return True  # it may be, and is refused with the cause
    if is_text(start) and not MEDIA_SIGNATURE.match(start):
        return False
    from stentor.corpus.container import has_sound

    return has_sound(path)


def _files(folder: Path, above: frozenset[str]) -> Iterator[Path]:
    """Follows links, but no loops."""
    real = os.path.realpath(folder)
    if real in above:
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise ListError(f"cannot read the folder {folder}: {error.strerror}") from error
    for entry in entries:
        if not is_hidden(entry.name):
            path = folder / entry.name
            yield from _files(path, above | {real}) if _is_folder(entry) else [path]


def _is_folder(entry: os.DirEntry[str]) -> bool:
    """The listing already knows, except for a link."""
    return Path(entry).is_dir() if entry.is_symlink() else entry.is_dir()
