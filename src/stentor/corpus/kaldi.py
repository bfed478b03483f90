"""Kaldi data directories."""

import math
import unicodedata
from collections.abc import Callable, Collection
from pathlib import Path

from stentor.base.errors import ListError, StentorError
from stentor.base.tables import read_text
from stentor.corpus.lists import exists, parse_effort, parse_sex, resolve_path
from stentor.corpus.names import parse_speaker
from stentor.corpus.recording import Recording

CHANNELS = {"A": 1, "B": 2} | {str(index): index + 1 for index in range(32)}


def read_kaldi(folder: Path) -> list[Recording]:
    """Read ``wav.scp``, and any of ``segments``, ``utt2spk``, ``spk2gender`` and ``text``.

    Each recording's ``utterance`` label is its Kaldi id, and ``utt2effort`` may give its effort.
    Commands in ``wav.scp`` are refused.
    """

    def optional[T](name: str, parse: Callable[[str], T]) -> dict[str, T]:
        return _read_map(folder / name, parse) if (folder / name).is_file() else {}

    files = _read_map(folder / "wav.scp", lambda entry: _file(entry, folder))
    segments = optional("segments", lambda entry: _segment(entry, files))
    speakers = optional("utt2spk", parse_speaker)
    sexes = optional("spk2gender", parse_sex)
    efforts = optional("utt2effort", parse_effort)
    texts = optional("text", lambda entry: unicodedata.normalize("NFC", entry) or None)
    recordings = []
    for utterance in segments or files:
        key, span, channel = segments.get(utterance, (utterance, None, None))
        recordings.append(
            Recording(
                files[key],
                speaker=speakers.get(utterance),
                sex=sexes.get(speakers.get(utterance) or ""),
                effort=efforts.get(utterance),
                text=texts.get(utterance),
                session=key if span else None,
                channel=channel,
                spans=(span,) if span else (),
                extra={"utterance": utterance},
            )
        )
    return recordings


def _read_map[T](path: Path, parse: Callable[[str], T]) -> dict[str, T]:
    """Read lines of an id and the rest."""
    entries: dict[str, T] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if words := line.split(maxsplit=1):
            try:
                value = parse("".join(words[1:]).strip())
                if entries.setdefault(unicodedata.normalize("NFC", words[0]), value) != value:
                    raise ListError("this id is listed twice")
            except StentorError as error:
                raise ListError(
                    t"{path}, line {number} ({words[0]}): {error}",
                    "bad-list",
                    file=str(path),
                    line=number,
                ) from None
    return entries


def _file(entry: str, folder: Path) -> Path:
    if entry.endswith("|") or entry.startswith("|"):
        raise ListError("this is a shell command, which Stentor never runs; give a file's path")
    beside = resolve_path(entry, folder)
    # Kaldi's own recipes write paths relative to the working directory.
    return beside if exists(beside) else resolve_path(entry, Path())


def _segment(entry: str, files: Collection[str]) -> tuple[str, tuple[float, float], int | None]:
    try:
        key, *times = unicodedata.normalize("NFC", entry).split()
        start, end = map(float, times[:2])
    except ValueError:
        raise ListError("a segment needs a recording, a start and an end in seconds") from None
    end = math.inf if end == -1 else end
    if not 0 <= start < end:
        raise ListError(f"a segment cannot run from {times[0]} to {times[1]} seconds")
    if key not in files:
        raise ListError(f"{key} is not in wav.scp")
    channel = " ".join(times[2:])
    if channel and channel.upper() not in CHANNELS:
        raise ListError(f"the channel is {channel!r}; Kaldi counts channels from 0")
    return key, (start, end), CHANNELS.get(channel.upper())
