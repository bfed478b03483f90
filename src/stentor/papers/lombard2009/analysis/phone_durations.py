"""Section IV-C and table II: the seven phone classes, and duration by class."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from stentor.base.errors import ListError
from stentor.base.files import PathLike
from stentor.base.tables import read_table
from stentor.corpus.recording import Recording
from stentor.corpus.textgrid import Interval
from stentor.papers.lombard2009.analysis.alignments import Alignments
from stentor.papers.lombard2009.analysis.contrasts import SpeakerMean
from stentor.papers.lombard2009.conditions import Notes, SpeakingConditions, speaker_of

SILENCE = "silence"
# ARPAbet, with the additions of TIMIT and of British dictionaries, and then IPA.
_SYMBOLS = {
    "vowel": "aa ae ah ao ax ax-h axr eh er ih ix iy oh uh uw ux "
    "a e i o u æ ɐ ɑ ɒ ɔ ə ɚ ɛ ɜ ɝ ɨ ɪ ʉ ʊ ʌ ʏ ø œ",
    "semivowel": "el l r w y j ɫ ɹ ʎ ʋ",
    "diphthong": "aw ay ea ey ia ow oy ua aj aɪ aʊ ej eɪ eə oʊ ɔj ɔɪ ɔʏ əw əʊ ɪə ʊə",
    "fricative": "dh f hh hv s sh th v z zh h x ç ð ɕ ɣ ʁ ʂ ʃ ʐ ʑ ʒ θ",
    "affricate": "ch jh dz dʑ dʒ pf ts tɕ tʃ ʤ ʧ",
    "stop": "b d dx g k p q t c ɟ ɡ ɖ ɾ ʈ ʔ",
    "nasal": "em en eng m n ng nx ŋ ɱ ɲ",
    # TIMIT's closures are silent, and are no part of the release that it calls the stop.
    SILENCE: "sil sp spn nsn lau pau epi h# <sil> <eps> <unk> <p:> <usb> <nib> !sil "
    "bcl dcl gcl kcl pcl tcl",
}
CLASSES = tuple(name for name in _SYMBOLS if name != SILENCE)
_BUILT_IN = {symbol: name for name, symbols in _SYMBOLS.items() for symbol in symbols.split()}

_SYMBOLS_NAMED = 20


def read_phone_table(path: PathLike) -> dict[str, str]:
    """Read a CSV with ``phone`` and ``class`` columns. A class may be one of the user's own."""
    table = read_table(path, ["phone", "class"])
    classes: dict[str, str] = {}
    rows = zip(table.columns["phone"], table.columns["class"], strict=True)
    for row, (phone, written) in enumerate(rows):
        if not (phone and written):
            raise table.error(row, "both a phone and its class are needed")
        plain = re.sub(r"[-_\s]|s$", "", written.lower())
        name = plain if plain in _SYMBOLS else written.lower()
        if classes.setdefault(unicodedata.normalize("NFC", phone), name) != name:
            raise table.error(row, f"{phone} has two classes")
    if not classes:
        raise ListError(f"{path} lists no phones")
    return classes


def bare_phone(symbol: str) -> str:
    """A symbol without Kaldi's mark of its position in the word."""
    return re.sub(r"(?<=.)_[BIES]$", "", unicodedata.normalize("NFC", symbol))


def phone_classes(symbols: Iterable[str], own: Mapping[str, str]) -> dict[str, str]:
    """Return the class of each known symbol. The user's `own` table goes before the built-in one.

    Only the built-in table disregards case, length marks and diacritics. Both disregard stress.
    """
    classes = {}
    for symbol in symbols:
        bare = bare_phone(symbol)
        unstressed = re.sub(r"(?<=\D)[012]$", "", bare)
        plain = "".join(
            c for c in unstressed.lower() if unicodedata.category(c) not in ("Lm", "Mn")
        )
        if name := own.get(symbol) or own.get(bare) or own.get(unstressed) or _BUILT_IN.get(plain):
            classes[symbol] = name
    return classes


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
        advice = t"{named}{more}; give their classes with {'phone_table':option}"
        if 2 * unknown.total() > counts.total():
            raise ListError(t"most phone symbols are unknown: {advice}")
        notes.add(t"unknown phone symbols are left out: {advice}")
    return classes


def phone_means(
    aligned: Iterable[tuple[Recording, Sequence[Interval]]],
    classes: Mapping[str, str],
    conditions: SpeakingConditions,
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
