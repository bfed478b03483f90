"""Checking a comparison's record: against the files, the models, and a second computation."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath

from stentor.base.display import Result
from stentor.base.errors import OptionError, Refusal
from stentor.base.files import PathLike
from stentor.base.progress import note, track
from stentor.corpus.recording import Recording
from stentor.encoders.registry import ModelLike
from stentor.forensics.comparison import compare
from stentor.forensics.exhibits import file_sha256
from stentor.forensics.record import Audio, File, Record, read_record
from stentor.forensics.statement import Statement

# How far a result may move between processors. The others must be equal.
TOLERANCES = {
    "score": 0.001,
    **dict.fromkeys(("log10_lr", "log10_lr_low", "log10_lr_high", "cllr"), 0.02),
}
EXACT = ("validated", "strength")
MISSING = "missing"


@dataclass(frozen=True)
class Difference:
    what: str
    recorded: str
    found: str


@dataclass(frozen=True)
class RecordCheck(Result):
    """`sha256` is the record's own, which the report prints.

    The results are not `repeated` where a recording that they need is missing.
    """

    sha256: str
    files: int
    repeated: bool
    differences: tuple[Difference, ...]


def check_record(
    record: PathLike,
    *,
    files: PathLike | None = None,
    model: ModelLike | None = None,
    device: str = "cpu",
    executor: Executor | None = None,
) -> RecordCheck:
    """Hash a record's files and models, do its comparison again, and list what differs.

    Files are looked for where they were, counting from the record's folder, and then beside the
    record. The folder `files` is searched first. `model` is for a model file that has moved.
    """
    saved = read_record(record)
    then, finder = saved.record, _Finder(Path(record).parent, files)
    audio = {
        "known recording": then.known,
        "questioned recording": then.questioned,
        "population recording": then.population,
        "far-end recording": tuple(then.far_ends.values()),
    }
    roles: dict[str, Sequence[File]] = {"report": [saved.report], "file": then.documents, **audio}
    listed = {file: role for role, own in roles.items() for file in own}
    found = {file: finder.find(file) for file in track(listed, "Hashing", len(listed))}
    differences = list(
        _unequal("SHA-256 of", {"the record": saved.sha256}, {"the record": then.sha256})
    )
    differences += dict.fromkeys(
        Difference(f"SHA-256 of the {role} {file.name}", file.sha256 or MISSING, now or MISSING)
        for file, role in listed.items()
        if (now := found[file][1]) != file.sha256
    )
    repeated = all(found[file][1] or not file.sha256 for own in audio.values() for file in own)
    if repeated:

        def recordings(own: Sequence[Audio]) -> list[Recording]:
            return [file.at(found[file][0]) for file in own]

        vias = {side: file.at(found[file][0]) for side, file in then.far_ends.items()}
        comparison = compare(
            recordings(then.known),
            recordings(then.questioned),
            population=recordings(then.population),
            known_via=vias.get("known"),
            questioned_via=vias.get("questioned"),
            sex=then.sex,
            model=model or then.model,
            one_talker=then.one_talker,
            device=device,
            executor=executor,
        )
        differences += _between(then, Record.of(comparison, Path(record).parent))
    return RecordCheck(then.sha256, len(listed), repeated, tuple(differences))


class _Finder:
    def __init__(self, home: Path, folder: PathLike | None) -> None:
        if folder is not None and not Path(folder).is_dir():
            raise OptionError(f"there is no folder {folder}")
        self._home, self._folder = home, folder

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in sorted(Path(self._folder).rglob("*")) if self._folder else ():
            found.setdefault(path.name, []).append(path)
        return found

    def find(self, file: File) -> tuple[Path, str]:
        """The file's place and its hash there, which is empty if it is missing.

        Of several files of its name in the folder, one with the right hash is taken.
        """
        name = PureWindowsPath(file.path or file.name).name  # which knows both separators
        places = self._by_name.get(name) if file.sha256 else None
        if not places:
            was = self._home / (file.path or name)
            places = [was if file_sha256(was) or not file.sha256 else self._home / name]
        hashes = {file_sha256(place): place for place in reversed(places)}
        digest = file.sha256 if file.sha256 in hashes else file_sha256(places[0])
        return hashes[digest], digest


def _between(then: Record, now: Record) -> Iterator[Difference]:
    for change in _unequal("version of", then.software, now.software):
        if change.what.endswith("stentor"):
            yield change
        else:
            note(f"the {change.what} was {change.recorded}, and is {change.found}")
    yield from _unequal("SHA-256 of the", then.models, now.models)
    if len(then.results) != len(now.results):
        yield Difference("number of results", str(len(then.results)), str(len(now.results)))
    for file, before, after in zip(then.questioned, then.results, now.results, strict=False):
        if isinstance(before, Refusal) or isinstance(after, Refusal):
            if type(before) is not type(after):
                yield Difference(f"use of {file.name}", _use(before), _use(after))
        else:
            for first, second in zip(before, after, strict=False):
                yield from _changed(first, second)


def _unequal(what: str, then: Mapping[str, str], now: Mapping[str, str]) -> Iterator[Difference]:
    for name in {**then, **now}:
        if then.get(name) != now.get(name):
            yield Difference(f"{what} {name}", then.get(name, MISSING), now.get(name, MISSING))


def _use(row: tuple[Statement, ...] | Refusal) -> str:
    return f"refused: {row.error}" if isinstance(row, Refusal) else "compared"


def _changed(then: Statement, now: Statement) -> Iterator[Difference]:
    pair = then.file + (f" against {then.speaker}" if then.speaker else "")
    for name in (*TOLERANCES, *EXACT):
        before, after = getattr(then, name), getattr(now, name)
        numbers = isinstance(before, float) and isinstance(after, float)
        if not (abs(before - after) <= TOLERANCES[name] if numbers else before == after):
            yield Difference(f"{name} of {pair}", str(before).lower(), str(after).lower())
