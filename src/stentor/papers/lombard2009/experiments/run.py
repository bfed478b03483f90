"""The whole paper on one corpus: analysis, classifiers, recognition and compensation."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from stentor.base.errors import Refusal, StentorError
from stentor.base.files import PathLike
from stentor.base.modelfile import open_model_file
from stentor.corpus.each import map_usable
from stentor.corpus.reader import AudioInput, CorpusInput, read_corpus
from stentor.encoders.gmm_presets import PRESETS
from stentor.encoders.gmm_ubm import KIND, GmmUbm, GmmUbmSettings
from stentor.papers.lombard2009.analysis.analyze import Analysis, Phones, analyze
from stentor.papers.lombard2009.analysis.conditions import Notes, find_conditions, some
from stentor.papers.lombard2009.analysis.waterfall import read_noises
from stentor.papers.lombard2009.experiments.classification import (
    ClassifierResult,
    classify_conditions,
)
from stentor.papers.lombard2009.experiments.inset import ENROLMENT_SECONDS, Fold, draw_in_sets
from stentor.papers.lombard2009.experiments.material import (
    CLEAN,
    Clip,
    Extractor,
    Half,
    halves,
    pink_noise,
    without_repeats,
)
from stentor.papers.lombard2009.experiments.recognition import Recognition, recognise
from stentor.papers.lombard2009.experiments.tables import (
    LONGEST,
    Cell,
    analysis_cells,
    recognition_cells,
)
from stentor.stats.gmm import fit_gmm

PRESET = "lombard-2009"
ROUNDS = 3
SNR_DB = 10.0


@dataclass(frozen=True, eq=False)
class LombardResults:
    """`cells` hold tables I to III, VII to XII and figure 16, and `classifiers` tables IV to VI."""

    analysis: Analysis
    classifiers: list[ClassifierResult]
    recognition: Recognition
    cells: list[Cell]
    settings: GmmUbmSettings
    snr_db: float
    notes: tuple[str, ...]


def reproduce_lombard(
    corpus: CorpusInput,
    *,
    columns: Sequence[str] = (),
    neutral: str | None = None,
    model: PathLike | None = None,
    phones: Phones | PathLike | None = None,
    noise: AudioInput | None = None,
    snr_db: float = SNR_DB,
    rounds: int = ROUNDS,
    seed: int = 0,
    executor: Executor | None = None,
) -> LombardResults:
    """Run the experiments of Hansen and Varadarajan (2009). See `analyze` for the conditions.

    `model` is a UBM from ``train gmm-ubm``, which must not have heard the corpus. Without one, the
    paper's preset is trained on the neutral speech of whichever half is not being tested. `noise`
    recordings are added to the tests at `snr_db`; the default is pink noise. The speakers are
    dealt into in-set and out-of-set `rounds` times, and both groups take both roles.
    """
    if rounds < 1 or not abs(snr_db) <= 200:
        raise StentorError("give at least one round, and an SNR from -200 to 200 dB")
    listed = read_corpus(corpus, needs=["speaker"])
    recordings, notes = without_repeats(listed), Notes()
    if repeats := len(listed) - len(recordings):
        notes.add(f"{repeats} rows repeat the audio of an earlier row, and are left out")
    conditions = find_conditions(recordings, columns or ["effort"], neutral, Notes(quiet=True))
    if conditions.neutral is None:
        present = some(conditions.present(recordings), 20)
        raise StentorError(f"no neutral partner for {present}; name it with --neutral")
    given = None
    if model is not None:
        with open_model_file(model, KIND) as file:
            given = GmmUbm.from_file(file)
    noises = {"pink": pink_noise(seed)} if noise is None else read_noises(noise)
    settings = given.settings if given else PRESETS[PRESET]
    extract = Extractor(settings, conditions, noises, snr_db, seed)
    for recording in recordings:
        extract.snr_of(recording)  # so that a bad one stops the run before the work

    analysis = analyze(
        recordings,
        columns=conditions.columns,
        neutral=conditions.neutral,
        phones=phones,
        noise=noise,
        executor=executor,
    )
    usable = []
    for recording, result in zip(recordings, analysis.recordings, strict=True):
        if isinstance(result, Refusal):
            result.report()
        elif result.condition:
            usable.append(recording)
    clips = [clip for _, clip in map_usable(extract, usable, "Extracting features", executor)]
    order = conditions.present(clip.recording for clip in clips)
    if conditions.neutral not in order:
        raise StentorError(f"none of the {conditions.neutral} recordings could be used")

    classifiers = list(classify_conditions(clips, conditions, seed, notes, executor))
    recognition = Recognition(order)
    if folds := _folds(clips, conditions.neutral, given, rounds, seed, notes):
        recognition = recognise(folds, order, list(noises), executor)
        _note_shortfalls(recognition, notes)
    added: Mapping[str, list[str]] = {c: extract.noises_of(c) for c in order}
    cells = [*analysis_cells(analysis), *recognition_cells(recognition, added)]
    return LombardResults(analysis, classifiers, recognition, cells, settings, snr_db, tuple(notes))


def _folds(
    clips: Sequence[Clip], neutral: str, given: GmmUbm | None, rounds: int, seed: int, notes: Notes
) -> list[Fold]:
    sexes = {c.recording.speaker or "": c.recording.sex for c in clips if c.condition == neutral}
    speakers = sorted(sexes)
    if len(speakers) < 2:
        notes.add(f"the corpus is too small for recognition: two speakers need {neutral} speech")
        return []
    if others := sorted({c.recording.speaker or "" for c in clips} - set(speakers)):
        notes.add(f"recognition leaves out speakers with no {neutral} speech: {some(others)}")
    in_sets = draw_in_sets([sexes[speaker] for speaker in speakers], rounds, seed)
    first, second = halves(clips)
    try:
        encoders = [given or _own_ubm(half, neutral, seed) for half in (first, second)]
    except StentorError:
        notes.add("the corpus is too small to train a UBM for recognition; give one with --model")
        return []
    if given is None:
        notes.add(
            f"the UBM is trained on the {neutral} speech that is not being tested, so it has heard "
            "the out-of-set voices; for one that has not, as in the paper, give --model"
        )
    return [
        Fold(training, testing, speakers, neutral, in_sets, encoder, seed)
        for training, testing, encoder in zip(
            (first, second), (second, first), encoders, strict=True
        )
    ]


def _own_ubm(training: Half, neutral: str, seed: int) -> GmmUbm:
    groups = [clips for (condition, _), clips in training.items() if condition == neutral]
    frames = np.concatenate([clip.encoder[CLEAN] for clips in groups for clip in clips])
    return GmmUbm(PRESETS[PRESET], fit_gmm(frames, PRESETS[PRESET].components, seed=seed))


def _note_shortfalls(recognition: Recognition, notes: Notes) -> None:
    for place, condition in enumerate(recognition.conditions):
        use, wanted = ("adaptation", LONGEST) if place else ("enrolment", ENROLMENT_SECONDS)
        if condition not in recognition.seconds:
            notes.add(f"the corpus is too small to recognise {condition}: two speakers need it")
        elif not recognition.has(condition, wanted):
            mean = recognition.seconds[condition].clip(max=wanted).mean()
            notes.add(
                f"the corpus is too small for the paper's {wanted} s of {use}: "
                f"{condition} has {mean:.1f} s a speaker, and as much again for tests"
            )
