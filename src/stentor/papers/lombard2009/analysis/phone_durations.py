"""Duration by phone class (Hansen and Varadarajan 2009, section IV-C and table II)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from stentor.base.errors import StentorError
from stentor.corpus.recording import Recording
from stentor.corpus.textgrid import Interval
from stentor.papers.lombard2009.analysis.alignments import Alignments
from stentor.papers.lombard2009.analysis.conditions import Conditions, Notes, speaker_of
from stentor.papers.lombard2009.analysis.contrasts import SpeakerMean
from stentor.papers.lombard2009.analysis.phones import CLASSES, SILENCE, bare_phone, phone_classes

_SYMBOLS_NAMED = 20


def classify_phones(alignments: Alignments, own: Mapping[str, str], notes: Notes) -> dict[str, str]:
    """Return each symbol's class. Unknown symbols are noted, or refused if they are the most."""
    counts = Counter(phone.label for phones in alignments.values() for phone in phones)
    classes = phone_classes(counts, own)
    unknown: Counter[str] = Counter()
    for symbol in counts.keys() - classes.keys():
        unknown[bare_phone(symbol)] += counts[symbol]
    if unknown:
        commonest = sorted(unknown, key=lambda symbol: (-unknown[symbol], symbol))
        named = ", ".join(f"{symbol} ({unknown[symbol]})" for symbol in commonest[:_SYMBOLS_NAMED])
        more = f" and {len(unknown) - _SYMBOLS_NAMED} more" if commonest[_SYMBOLS_NAMED:] else ""
        advice = f"{named}{more}; give their classes with --phone-table"
        if 2 * unknown.total() > counts.total():
            raise StentorError(f"most phone symbols are unknown: {advice}")
        notes.add(f"unknown phone symbols are left out: {advice}")
    return classes


def phone_means(
    aligned: Iterable[tuple[Recording, Sequence[Interval]]],
    classes: Mapping[str, str],
    conditions: Conditions,
) -> list[SpeakerMean]:
    """Return each speaker's mean duration in seconds, by condition and class.

    `neutral` is what the same phones, in the same numbers, last in that speaker's neutral speech,
    so that different sentences do not pass for a different tempo. Phones that the neutral speech
    lacks are then left out.
    """
    durations: dict[tuple[str, str, str], dict[str, list[float]]] = defaultdict(dict)
    sexes = {}
    bare = {symbol: bare_phone(symbol) for symbol in classes}
    for recording, phones in aligned:
        if (condition := conditions.of(recording)) is None:
            continue
        speaker = speaker_of(recording)
        sexes[speaker] = recording.sex
        for start, end, symbol in phones:
            if (name := classes.get(symbol, SILENCE)) != SILENCE and end > start:
                durations[condition, name, speaker].setdefault(bare[symbol], []).append(end - start)
    order = list(dict.fromkeys([*CLASSES, *sorted(classes.values())]))
    means = []
    for key in sorted(durations, key=lambda k: (conditions.rank(k[0]), order.index(k[1]), k[2])):
        condition, name, speaker = key
        own = durations[key]
        plain = durations.get((conditions.neutral or "", name, speaker), {})
        shared = [] if condition == conditions.neutral else [p for p in own if p in plain]
        tokens = [seconds for phone in shared or own for seconds in own[phone]]
        expected = sum(len(own[phone]) * fmean(plain[phone]) for phone in shared) / len(tokens)
        means.append(
            SpeakerMean(
                speaker,
                sexes[speaker],
                condition,
                name,
                len(tokens),
                fmean(tokens),
                expected or None,
            )
        )
    return means
