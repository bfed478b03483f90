"""Scoring a trial list on the same path as identification."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TextIO, Unpack

import numpy as np

from stentor.backend.profiles import Profiles
from stentor.backend.scoring import Backend, Scorer
from stentor.backend.voiceprint import Voiceprint
from stentor.base.arrays import Floats, Ints
from stentor.base.data_frames import DataFrame
from stentor.base.display import Result
from stentor.base.errors import CorpusError, Refusal
from stentor.base.files import PathLike, replacing
from stentor.base.options import Reading, keywords
from stentor.base.progress import track
from stentor.corpus.reader import CorpusInput, gather
from stentor.corpus.recording import Recording
from stentor.encoders.registry import ModelLike, load_model
from stentor.evaluation.columns import expand, write_columns
from stentor.evaluation.trials import Trials, read_trials
from stentor.recognition.binding import backend_of
from stentor.recognition.extraction import Extractor, with_effort
from stentor.recognition.migration import current_store
from stentor.store.connection import store_path


@dataclass(frozen=True, eq=False)
class TrialScores(Result):
    """A value for each trial. One that had a refused recording has NaN and an `error`.

    `effort` is the questioned recording's.
    """

    trials: Trials
    score: Floats
    log10_lr: Floats
    effort: list[str]
    error: list[str]

    def columns(self) -> dict[str, Sequence[object]]:
        """The table that ``stentor evaluate`` reads. The list's own columns keep their names."""
        trials, cells = self.trials, self.trials.cells
        table: dict[str, Sequence[object]] = {name: cells[name] for name in ("known", "questioned")}
        for name, values in (("score", self.score), ("log10_lr", self.log10_lr)):
            table[name] = np.where(np.isnan(values), None, values.round(5)).tolist()  # type: ignore[call-overload]
        if trials.target is not None:
            table["target"] = trials.target.astype(int).tolist()
        table["known_speaker"] = trials.known_speakers
        table["questioned_speaker"] = trials.questioned_speakers
        table |= {"effort": cells.get("effort", self.effort), "error": self.error}
        return table | {name: column for name, column in cells.items() if name not in table}

    def write(self, file: TextIO) -> None:
        write_columns(file, self.columns())

    def save(self, path: PathLike) -> None:
        with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            self.write(file)


@keywords
def score(
    trials: PathLike | DataFrame | Trials,
    *,
    corpus: CorpusInput | None = None,
    root: PathLike | None = None,
    store: PathLike | None = None,
    model: ModelLike | None = None,
    one_talker: bool = False,
    resume: PathLike | None = None,
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> TrialScores:
    """Give each trial a likelihood ratio. See `read_trials` for `corpus` and `root`.

    A trial's result does not depend on the rest of the list. The ratios rest on the model's
    prior, unless `store` is named: its speakers and its calibration are then used.
    """
    listed = trials if isinstance(trials, Trials) else read_trials(trials, corpus=corpus, root=root)
    if store is None:
        backend = Backend(load_model(model))
    else:
        with current_store(store_path(store), model, executor) as (opened, loaded):
            backend = backend_of(opened, loaded)
    extractor = Extractor(backend.model, one_talker=one_talker)
    recordings = with_effort(gather(listed.recordings, **reading))
    prints, causes = _voiceprints(extractor, listed, recordings, executor, resume)
    side_causes = [next(filter(None, (causes[i] for i in side)), "") for side in listed.sides]
    usable = np.array([not cause for cause in side_causes])
    valid = usable[listed.known] & np.array([not cause for cause in causes])[listed.questioned]
    if not valid.any():
        raise CorpusError("no trial could be scored")
    sides = (side for side, good in zip(listed.sides, usable, strict=True) if good)
    scorer = Scorer(backend, Profiles.of([prints[i] for i in side] for side in sides))
    profile = (usable.cumsum() - 1)[listed.known]
    scores, ratios = np.full((2, len(listed)), np.nan)
    for rows in _by_questioned(listed.questioned, np.flatnonzero(valid)):
        scores[rows], ratios[rows] = scorer.score(prints[listed.questioned[rows[0]]], profile[rows])
    errors = [""] * len(listed)
    for row in np.flatnonzero(~valid):
        errors[row] = side_causes[listed.known[row]] or causes[listed.questioned[row]]
    efforts = [prints[i].effort.label if i in prints else "" for i in range(len(causes))]
    return TrialScores(listed, scores, ratios, expand(efforts, listed.questioned), errors)


def _voiceprints(
    extractor: Extractor,
    trials: Trials,
    recordings: list[Recording],
    executor: Executor | None,
    resume: PathLike | None,
) -> tuple[dict[int, Voiceprint], list[str]]:
    """Extract each recording once: the known ones as enrolments, and then the rest as probes."""
    prints: dict[int, Voiceprint] = {}
    causes = [""] * len(recordings)

    def extract(chosen: Sequence[int], extractor: Extractor) -> None:
        results = extractor.each([recordings[i] for i in chosen], "Embedding", executor, resume)
        for i, result in zip(chosen, results, strict=True):
            if isinstance(result, Refusal):
                causes[i] = result.as_error().message
                result.report()
            else:
                prints[i] = result

    known = {i for side in trials.sides for i in side}
    extract(sorted(known), extractor)
    probes = extractor.against(found.condition for found in prints.values())
    extract(sorted(set(range(len(recordings))) - known), probes)
    return prints, causes


def _by_questioned(questioned: Ints, rows: Ints) -> Iterator[Ints]:
    rows = rows[np.argsort(questioned[rows], kind="stable")]
    groups = np.split(rows, np.flatnonzero(np.diff(questioned[rows])) + 1)
    return track(groups, "Scoring", len(groups))
