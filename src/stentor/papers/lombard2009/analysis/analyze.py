"""The analysis of a corpus, condition by condition (Hansen and Varadarajan 2009, section IV)."""

import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

from stentor.base.arrays import Floats
from stentor.base.errors import Refusal, StentorError
from stentor.base.files import PathLike
from stentor.base.tables import column_name
from stentor.corpus.each import map_recordings
from stentor.corpus.reader import AudioInput, CorpusInput, read_corpus
from stentor.corpus.recording import Recording
from stentor.corpus.textgrid import Interval
from stentor.papers.lombard2009.analysis.acoustics import Acoustics, measure_acoustics
from stentor.papers.lombard2009.analysis.alignments import (
    Alignments,
    match_alignments,
    read_alignments,
)
from stentor.papers.lombard2009.analysis.cautions import cautions
from stentor.papers.lombard2009.analysis.conditions import (
    Conditions,
    Notes,
    find_conditions,
    note_unpaired,
    some,
)
from stentor.papers.lombard2009.analysis.contrasts import Contrast, SpeakerMean, contrast
from stentor.papers.lombard2009.analysis.measurements import (
    ENERGY_EDGES_DB,
    RATIOS,
    EnergyBin,
    Measured,
    Measurement,
    SentenceDurations,
    relate,
    sentence_durations,
    speaker_means,
)
from stentor.papers.lombard2009.analysis.phone_durations import classify_phones, phone_means
from stentor.papers.lombard2009.analysis.phones import read_phone_table
from stentor.papers.lombard2009.analysis.utterance_ids import infer_layout, label_ids
from stentor.papers.lombard2009.analysis.waterfall import Waterfall, read_noises, waterfall


@dataclass(frozen=True)
class Phones:
    """Where alignments are, and how to read them.

    `path` is a CTM file, a TextGrid or a folder of them, and `tier` the TextGrids' tier. `table`
    is a CSV of ``phone,class``. `ids` is a layout such as ``{speaker}_{effort}_{}``, which labels
    the utterances that the corpus does not list; by default it is inferred from those it does.
    """

    path: PathLike
    table: PathLike | None = None
    tier: str | None = None
    ids: str | None = None


@dataclass(frozen=True, eq=False)
class Analysis:
    """Tidy tables. `recordings` is in the corpus's order, and the phones' means are in seconds."""

    conditions: Conditions
    energy_edges_db: tuple[float, float]
    recordings: list[Measurement | Refusal]
    speakers: list[SpeakerMean]
    contrasts: list[Contrast]
    durations: list[SentenceDurations]
    energies: list[EnergyBin]
    phone_speakers: list[SpeakerMean]
    phone_contrasts: list[Contrast]
    waterfalls: Mapping[str, Waterfall]
    notes: tuple[str, ...]


def analyze(
    corpus: CorpusInput | None = None,
    *,
    columns: Sequence[str] = (),
    neutral: str | None = None,
    phones: Phones | PathLike | None = None,
    audio: bool = True,
    noise: AudioInput | None = None,
    energy_edges_db: tuple[float, float] = ENERGY_EDGES_DB,
    executor: Executor | None = None,
) -> Analysis:
    """Measure each recording, and compare each condition with the same speakers' neutral speech.

    The conditions are the labels in `columns`, by default ``effort``. `neutral` is one of them,
    by default a word such as ``normal`` or ``neutral``. With no corpus, or with `audio` false,
    only the alignments are analysed. Each `noise` recording gets a waterfall.
    """
    if not energy_edges_db[0] < energy_edges_db[1]:
        raise StentorError("the first energy edge must be lower than the second")
    if (corpus is None or not audio) and phones is None and noise is None:
        raise StentorError("give a corpus with audio, --phones or --noise to analyse")
    columns = [columns] if isinstance(columns, str) else columns
    notes = Notes()
    listed = [] if corpus is None else read_corpus(corpus)
    noises = {} if noise is None else read_noises(noise)
    aligned: list[tuple[Recording, list[Interval]]] = []
    classes: dict[str, str] = {}
    if phones is not None:
        phones = phones if isinstance(phones, Phones) else Phones(phones)
        alignments = read_alignments(phones.path, tier=phones.tier)
        own = {} if phones.table is None else read_phone_table(phones.table)
        classes = classify_phones(alignments, own, notes)
        aligned = _label_alignments(alignments, listed, phones.ids, columns, notes)
    labelled = list(dict.fromkeys([*listed, *(recording for recording, _ in aligned)]))
    conditions = find_conditions(labelled, columns, neutral, notes) if labelled else Conditions()

    by_phone = phone_means(aligned, classes, conditions)
    note_unpaired([recording for recording, _ in aligned], conditions, "alignments", notes)
    nasals = {r: [p[:2] for p in found if classes.get(p.label) == "nasal"] for r, found in aligned}
    results = list(_measure_all(listed if audio else [], nasals, executor))
    measured = [result for result in results if not isinstance(result, Refusal)]
    heard = [recording for recording, _, _ in measured]
    note_unpaired(heard, conditions, "audio", notes)
    if conditions.present(heard) and not all(recording.speaker for recording in heard):
        notes.add("recordings with no speaker count as one speaker's")
    measurements, energies = relate(measured, conditions, energy_edges_db)
    for caution in cautions(measurements, conditions.neutral):
        notes.add(caution)

    by_speaker, in_order = speaker_means(measurements, conditions), iter(measurements)
    return Analysis(
        conditions,
        energy_edges_db,
        [result if isinstance(result, Refusal) else next(in_order) for result in results],
        by_speaker,
        contrast(by_speaker, RATIOS),
        sentence_durations(measurements, conditions.present(heard)),
        energies,
        by_phone,
        contrast(by_phone, set(classes.values())),
        {name: waterfall(samples) for name, samples in noises.items()},
        tuple(notes),
    )


def _label_alignments(
    alignments: Alignments,
    listed: Sequence[Recording],
    layout: str | None,
    columns: Sequence[str],
    notes: Notes,
) -> list[tuple[Recording, list[Interval]]]:
    by_id = {u: listed[index] for index, u in match_alignments(listed, alignments).items()}
    if unlisted := [utterance for utterance in alignments if utterance not in by_id]:
        if layout is None:
            layout = infer_layout(by_id, [*map(column_name, columns)] or ["effort"])
            if layout:
                notes.add(
                    f"{len(unlisted)} aligned utterances are not in the corpus; "
                    f"their ids are read as {layout}, like those that are"
                )
        advice = (
            f"({some(unlisted, 1)}); label them with --ids, such as '{{speaker}}_{{effort}}_{{}}'"
        )
        if layout:
            by_id |= zip(unlisted, label_ids(unlisted, layout, by_id), strict=True)
        elif by_id:
            notes.add(f"aligned utterances that are not in the corpus are left out {advice}")
        else:
            raise StentorError(f"no aligned utterance is in a corpus {advice}")
    return [(recording, alignments[utterance]) for utterance, recording in by_id.items()]


def _measure_all(
    recordings: Sequence[Recording],
    nasals: Mapping[Recording, list[tuple[float, float]]],
    executor: Executor | None,
) -> Iterator[Measured | Refusal]:
    # Each recording takes its own nasals along, so that no worker is sent all the alignments.
    tasks = [replace(r, extra={"nasals": json.dumps(nasals.get(r, []))}) for r in recordings]
    results = map_recordings(_measure, tasks, "Measuring", executor)
    for recording, result in zip(recordings, results, strict=True):
        yield result if isinstance(result, Refusal) else (recording, *result)


def _measure(recording: Recording) -> tuple[Acoustics, Floats]:
    return measure_acoustics(recording, json.loads(recording.extra["nasals"]))
