"""Kaldi data directories."""

import math
from pathlib import Path

from stentor.base.errors import StentorError
from stentor.base.tables import read_text
from stentor.corpus.lists import parse_sex, resolve_path
from stentor.corpus.names import clean_name
from stentor.corpus.recording import Recording


def read_kaldi(folder: Path) -> list[Recording]:
    """Read ``wav.scp``, and any of ``segments``, ``utt2spk``, ``spk2gender`` and ``text``.

    Each recording's ``utterance`` label is its Kaldi id. Commands in ``wav.scp`` are refused.
    """
    files = {key: _file(folder, key, entry) for key, entry in _read_map(folder / "wav.scp").items()}
    speakers, sexes, texts, efforts, segments = (
        _read_map(folder / name) if (folder / name).is_file() else {}
        for name in ("utt2spk", "spk2gender", "text", "utt2effort", "segments")
    )
    recordings = []
    for utterance in segments or files:
        key, spans = _segment(folder, utterance, segments) if segments else (utterance, ())
        if key not in files:
            raise StentorError(f"{folder / 'segments'}: {key} is not in wav.scp")
        speaker = speakers.get(utterance, "")
        recordings.append(
            Recording(
                files[key],
                speaker=clean_name(speaker) if speaker else None,
                sex=parse_sex(sexes.get(speaker, "")),
                effort=efforts.get(utterance) or None,
                text=texts.get(utterance) or None,
                session=key if segments else None,
                spans=spans,
                extra={"utterance": utterance},
            )
        )
    return recordings


def _read_map(path: Path) -> dict[str, str]:
    entries: dict[str, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if words := line.split(maxsplit=1):
            value = "".join(words[1:]).strip()
            if entries.setdefault(words[0], value) != value:
                raise StentorError(f"{path}, line {number}: {words[0]} is listed twice")
    return entries


def _file(folder: Path, key: str, entry: str) -> Path:
    if not entry or entry.endswith("|") or entry.startswith("|"):
        cause = "is a shell command, which Stentor never runs" if entry else "is empty"
        raise StentorError(f"{folder / 'wav.scp'}: the entry for {key} {cause}; give a file's path")
    beside = resolve_path(entry, folder)
    # Kaldi's own recipes write paths relative to the working directory.
    return beside if beside.exists() else resolve_path(entry, Path())


def _segment(
    folder: Path, utterance: str, segments: dict[str, str]
) -> tuple[str, tuple[tuple[float, float], ...]]:
    try:
        key, start, end = segments[utterance].split()
        return key, ((float(start), math.inf if float(end) == -1 else float(end)),)
    except ValueError:
        raise StentorError(
            f"{folder / 'segments'}: {utterance} needs a recording, a start and an end"
        ) from None
