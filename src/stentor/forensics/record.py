"""The machine-readable record of a comparison: what went in, by hash, and what came out."""

import hashlib
import json
import math
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Self

import stentor
from stentor.audio.vad import NETWORK_FILE
from stentor.base.errors import ListError, Refusal
from stentor.base.files import PathLike, replacing
from stentor.base.tables import read_text
from stentor.corpus.recording import LABELS, Recording
from stentor.effort.estimate import DETECTOR_FILE
from stentor.encoders.neural import NeuralEncoder
from stentor.encoders.registry import Model
from stentor.encoders.session import Session
from stentor.forensics.case import Case
from stentor.forensics.comparison import Comparison
from stentor.forensics.exhibits import Source, file_sha256
from stentor.forensics.population import Side
from stentor.forensics.statement import Statement, state

FORMAT = 1
ENDING = ".record.json"
_FIELDS = (*LABELS, "track", "channel", "raw_rate", "raw_encoding")  # shared with `Recording`


@dataclass(frozen=True)
class File:
    """`path` starts at the record's folder, and is None for audio that was never a file."""

    name: str
    path: str | None
    sha256: str


@dataclass(frozen=True)
class Audio(File):
    """A file with the fields of its `Recording`. A span that runs to the end has no end."""

    speaker: str | None
    sex: str | None
    effort: str | None
    text: str | None
    session: str | None
    track: int | None
    channel: int | None
    raw_rate: int | None
    raw_encoding: str | None
    spans: tuple[tuple[float, float | None], ...]

    @classmethod
    def of(cls, source: Source, folder: Path) -> Self:
        recording = source.recording
        spans = tuple((float(a), float(b) if b < math.inf else None) for a, b in recording.spans)
        path = _relative(recording.path, folder) if recording.path else None
        shared = {name: getattr(recording, name) for name in _FIELDS}
        return cls(recording.name, path, source.sha256, **shared, spans=spans)

    def at(self, path: Path) -> Recording:
        spans = tuple((a, math.inf if b is None else b) for a, b in self.spans)
        return Recording(path, **{name: getattr(self, name) for name in _FIELDS}, spans=spans)


@dataclass(frozen=True)
class Record:
    """`results` has a row for each of `questioned`: a statement for each speaker, or a refusal."""

    made: str
    software: dict[str, str]
    case: Case
    model: str
    models: dict[str, str]
    sex: str | None
    one_talker: bool
    known: tuple[Audio, ...]
    questioned: tuple[Audio, ...]
    population: tuple[Audio, ...]
    population_sha256: str | None
    far_ends: dict[Side, Audio]
    documents: tuple[File, ...]
    results: tuple[tuple[Statement, ...] | Refusal, ...]

    @classmethod
    def of(cls, comparison: Comparison, folder: Path) -> Self:
        """The record as it would be saved in `folder`."""

        def audio(sources: tuple[Source, ...]) -> tuple[Audio, ...]:
            return tuple(Audio.of(source, folder) for source in sources)

        population = comparison.population
        far_ends = population.far_ends if population else {}
        return cls(
            comparison.made.isoformat(timespec="seconds"),
            software_versions(),
            comparison.case,
            comparison.model.name,
            model_hashes(comparison.model),
            comparison.sex,
            comparison.one_talker,
            audio(comparison.sources["known"]),
            audio(comparison.sources["questioned"]),
            audio(population.sources if population else ()),
            population.sha256 if population else None,
            {side: Audio.of(far_end.source, folder) for side, far_end in far_ends.items()},
            tuple(File(p.name, _relative(p, folder), h) for p, h in comparison.documents.items()),
            tuple(
                row if isinstance(row, Refusal) else tuple(state(comparison, f) for f in row)
                for row in comparison.matrix
            ),
        )

    @property
    def sha256(self) -> str:
        """Of the content, however the file is laid out. The report prints it."""
        return _sha256(json.dumps(asdict(self), sort_keys=True).encode())


@dataclass(frozen=True)
class SavedRecord:
    """The file: a record, the hash that it had when it was saved, and the report made with it."""

    format: int
    sha256: str
    report: File
    record: Record


def record_path(report: PathLike) -> Path:
    return Path(report).with_name(Path(report).stem + ENDING)


def save_record(record: Record, report: Path) -> Path:
    """Write the record beside its report, which must exist."""
    page = File(report.name, report.name, file_sha256(report))
    saved = SavedRecord(FORMAT, record.sha256, page, record)
    with replacing(record_path(report)) as scratch:
        text = json.dumps(asdict(saved), indent=1, ensure_ascii=False)
        scratch.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")
    return record_path(report)


def read_record(path: PathLike) -> SavedRecord:
    from pydantic import TypeAdapter, ValidationError

    try:
        content = json.loads(read_text(path))
        number = content.get("format") if isinstance(content, dict) else None
        if isinstance(number, int) and number > FORMAT:
            raise ListError(f"{path} was made by a newer Stentor; upgrade to check it")
        return TypeAdapter(SavedRecord).validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(key) for key in first["loc"] if "[" not in str(key))  # no type's name
        cause = f"{place or 'its content'}: {first['msg'].lower()}"
    except (ValueError, RecursionError) as error:
        cause = f"it is not JSON ({error})"
    raise ListError(f"{path} is not the record of a comparison, a file *{ENDING}; {cause}")


def model_hashes(model: Model) -> dict[str, str]:
    """The SHA-256 of everything learned that a ratio rests on, but for the population."""
    hashes = {"speaker encoder": model.digest}
    runner = model.encoder.session if isinstance(model.encoder, NeuralEncoder) else None
    if isinstance(runner, Session) and model.card.download:
        hashes["encoder graph"] = _sha256(runner.graph)  # built from the weights
    return hashes | {
        "general calibration": _sha256(json.dumps(model.card.calibration, sort_keys=True).encode()),
        "speech detector": file_sha256(NETWORK_FILE),
        "effort detector": file_sha256(DETECTOR_FILE),
    }


def software_versions() -> dict[str, str]:
    """Stentor's version, and those of the libraries that decode and compute."""
    found = {"stentor": stentor.__version__}
    for name in ("av", "numpy", "scipy", "onnxruntime", "onnxruntime-gpu"):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return path.absolute().as_posix()


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
