"""The whole paper on one corpus: analysis, classifiers, recognition and compensation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain
from typing import Unpack

import numpy as np

from stentor.base.display import Results, notebook_page
from stentor.base.errors import CorpusError, OptionError, Refusal, StentorError
from stentor.base.files import PathLike
from stentor.base.modelfile import open_model_file
from stentor.base.options import Reading, keywords_and
from stentor.corpus.each import map_usable
from stentor.corpus.reader import AudioInput, CorpusInput, corpus_files, gather, read_corpus
from stentor.encoders.gmm_ubm import KIND, PRESETS, GmmUbm
from stentor.papers.lombard2009.analysis.analyze import analyze
from stentor.papers.lombard2009.classifier import Confusion, cross_validate, pool_frames
from stentor.papers.lombard2009.conditions import (
    Notes,
    SpeakingConditions,
    find_conditions,
    some,
    speaker_of,
)
from stentor.papers.lombard2009.experiments import published
from stentor.papers.lombard2009.experiments.cells import LONGEST, analysis_cells, recognition_cells
from stentor.papers.lombard2009.experiments.inset_recognition import (
    ENROLMENT_SECONDS,
    Fold,
    Recognition,
    draw_in_sets,
    recognise,
)
from stentor.papers.lombard2009.experiments.partition import (
    CLEAN,
    Clip,
    ClipFeaturizer,
    Half,
    halves,
    without_repeats,
)
from stentor.papers.lombard2009.experiments.results import ClassifierResult, LombardResults
from stentor.papers.lombard2009.experiments.tables import write_lombard_tables
from stentor.papers.lombard2009.noises import pink_noise, read_noises
from stentor.papers.lombard2009.outputs import LOMBARD_FILES, check_report_and_tables, input_files
from stentor.stats.gmm import fit_gmm

PRESET = "lombard-2009"
ROUNDS = 3
SNR_DB = 10.0


def classify_conditions(
    clips: Sequence[Clip],
    conditions: SpeakingConditions,
    seed: int,
    notes: Notes,
    executor: Executor | None = None,
) -> Iterator[ClassifierResult]:
    """Neutral against the rest, with both feature sets; then the rest, by each column's labels."""
    neutral = conditions.neutral
    others = [clip for clip in clips if clip.condition != neutral]
    names = {clip.condition for clip in others}
    rest = min(names) if len(names) == 1 else f"not {neutral}"

    def test(
        task: str, features: str, chosen: Sequence[Clip], label: Callable[[Clip], str]
    ) -> Confusion | None:
        pool = pool_frames(
            (label(c), speaker_of(c.recording), c.classifier[features]) for c in chosen
        )
        try:
            if len({name for name, _ in pool}) < 2:
                raise CorpusError("it has only one label there")
            return cross_validate(pool, seed=seed, executor=executor)
        except StentorError as error:
            notes.add(t"the corpus is too small to classify {task}: {error}")
            return None

    task = f"{neutral} against the rest"
    for features, paper in (("mfcc", published.ACCURACY["IV"]), ("teo", published.TEAGER_ACCURACY)):
        confusion = test(
            task, features, clips, lambda c: c.condition if c.condition == neutral else rest
        )
        yield ClassifierResult("IV", task, features, confusion, paper)
    for place, column in enumerate(conditions.columns):
        table, task = "VI" if place else "V", f"the rest by {column}"
        confusion = test(task, "mfcc", others, partial(_label, column))
        yield ClassifierResult(table, task, "mfcc", confusion, published.ACCURACY[table])


def _label(column: str, clip: Clip) -> str:
    return clip.recording.label(column) or ""


@keywords_and(columns="condition", snr_db="snr")
def reproduce_lombard(
    corpus: CorpusInput,
    *,
    condition: str | Sequence[str] | None = None,
    neutral: str | None = None,
    model: PathLike | None = None,
    phones: PathLike | None = None,
    phone_table: PathLike | None = None,
    tier: str | None = None,
    ids: str | None = None,
    phones_shift: float | None = None,
    noise: AudioInput | None = None,
    snr: float = SNR_DB,
    rounds: int = ROUNDS,
    seed: int = 0,
    report: PathLike | None = None,
    tables: PathLike | None = None,
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> LombardResults:
    """Run the experiments of Hansen and Varadarajan (2009). Most options are as in `analyze`.

    `model` is a UBM from ``train gmm-ubm``, whose training excluded this corpus. Without one, the
    paper's preset is trained on the neutral speech of whichever half is not being tested. `noise`
    recordings are added to the tests at `snr`; the default is pink noise. The speakers are
    dealt into in-set and out-of-set `rounds` times, and both groups take both roles.
    """
    if rounds < 1 or not abs(snr) <= 200:
        raise OptionError("give at least one round, and an SNR from -200 to 200 dB")
    listed = gather(read_corpus(corpus, needs=["speaker"]), **reading)
    inputs = chain(corpus_files(corpus, listed), input_files([model, phones, phone_table], noise))
    check_report_and_tables(report, tables, LOMBARD_FILES, inputs)
    recordings, notes = without_repeats(listed), Notes()
    if repeats := len(listed) - len(recordings):
        notes.add(f"{repeats} rows repeat the audio of an earlier row, and are left out")
    columns = [condition] if isinstance(condition, str) else condition or ()
    conditions = find_conditions(recordings, columns or ["effort"], neutral, Notes(quiet=True))
    if conditions.neutral is None:
        present = some(conditions.present(recordings), 20)
        raise CorpusError(t"no neutral partner for {present}; name it with {'neutral':option}")
    given = None
    if model is not None:
        with open_model_file(model, KIND) as file:
            given = GmmUbm.from_file(file)
    noises = {"pink": pink_noise(seed)} if noise is None else read_noises(noise)
    settings = given.settings if given else PRESETS[PRESET]
    extract = ClipFeaturizer(settings, conditions, noises, snr, seed)
    for recording in recordings:
        extract.snr_of(recording)  # so that a bad one stops the run before the work

    analysis = analyze(
        recordings,
        condition=conditions.columns,
        neutral=conditions.neutral,
        phones=phones,
        phone_table=phone_table,
        tier=tier,
        ids=ids,
        phones_shift=phones_shift,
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
        raise CorpusError(f"none of the {conditions.neutral} recordings could be used")

    classifiers = list(classify_conditions(clips, conditions, seed, notes, executor))
    recognition = Recognition(order)
    if folds := _folds(clips, conditions.neutral, given, rounds, seed, notes):
        recognition = recognise(folds, order, list(noises), executor)
        _note_shortfalls(recognition, notes)
    added: Mapping[str, list[str]] = {c: extract.noises_of(c) for c in order}
    cells = Results([*analysis_cells(analysis), *recognition_cells(recognition, added)])
    results = LombardResults(analysis, classifiers, recognition, cells, settings, snr, tuple(notes))
    if tables is not None:
        write_lombard_tables(results, tables)
    if report is not None:
        from stentor.papers.lombard2009.experiments.report import write_lombard_report

        write_lombard_report(results, report)
    return results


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
        notes.add(
            t"the corpus is too small to train a UBM for recognition; "
            t"give one with {'model':option}"
        )
        return []
    if given is None:
        notes.add(
            t"the UBM is trained on the {neutral} speech that is not being tested, so it includes "
            t"the out-of-set voices; for one that has not, as in the paper, give {'model':option}"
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


@notebook_page.register
def _(results: LombardResults) -> str:
    from stentor.papers.lombard2009.experiments.report import lombard_html

    return lombard_html(results)
