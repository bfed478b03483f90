"""The seven phone classes of Hansen and Varadarajan (2009, table II)."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from stentor.base.errors import StentorError
from stentor.base.files import PathLike
from stentor.base.tables import read_table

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
        raise StentorError(f"{path} lists no phones")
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
