"""What a file's ending and first bytes say that it is."""

import re
from pathlib import Path

# The encoding and rate that an ending states, by the conventions of Asterisk and SoX.
HEADERLESS: dict[str, tuple[str | None, int | None]] = {
    **dict.fromkeys((".ul", ".ulaw", ".ulw", ".mulaw", ".pcmu"), ("mulaw", 8_000)),
    **dict.fromkeys((".al", ".alaw", ".alw", ".pcma"), ("alaw", 8_000)),
    **dict.fromkeys((".sln", ".slin"), ("s16le", 8_000)),
    **{f".sln{khz}": ("s16le", 1_000 * khz) for khz in (12, 16, 24, 32, 48, 96, 192)},
    ".sln44": ("s16le", 44_100),
    ".sw": ("s16le", None),
    ".ub": ("u8", None),
    **dict.fromkeys((".raw", ".pcm"), (None, None)),
}
RAW_ENCODINGS = ("mulaw", "alaw", "s16le", "s16be", "s24le", "s32le", "f32le", "s8", "u8")
CONTAINER_SUFFIXES = frozenset(
    """.3g2 .3ga .3gp .aac .ac3 .aif .aifc .aiff .amr .ape .asf .au .avi .awb .bwf .caf .dss .flac
    .flv .g722 .gsm .m2ts .m4a .m4b .m4v .mka .mkv .mov .mp2 .mp3 .mp4 .mpeg .mpg .mts .mxf .nist
    .oga .ogg .ogv .opus .rf64 .snd .sph .spx .ts .voc .w64 .wav .wave .weba .webm .wma .wmv .wv
    """.split()  # noqa: SIM905
)
AUDIO_SUFFIXES = CONTAINER_SUFFIXES.union(HEADERLESS)
LABEL_SUFFIXES = frozenset({".textgrid", ".rttm", ".ctm", ".eaf", ".lab", ".phn", ".wrd"})

MEDIA_SIGNATURE = re.compile(
    rb"RIFF|RIFX|RF64|riff|FORM|fLaC|OggS|ID3[\x02-\x04]|NIST_1A|\.snd|caff|#!AMR|FLV\x01|wvpk"
    rb"|\x1aE\xdf\xa3|0&\xb2u|....ftyp",
    re.DOTALL,
)
_LABEL_SIGNATURE = re.compile(rb'.{0,3}(File type = "ooTextFile|ooBinaryFile|SPEAKER \S+ \d)')
_NOT_TEXT = re.compile("[\0-\x08\ufffd]")


def beginning(path: Path) -> bytes:
    """The first bytes of a regular file; none for anything else."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(4096)


def is_text(start: bytes) -> bool:
    """Whether a file that begins so is UTF-8 text. Its last character may be cut in two."""
    return not _NOT_TEXT.search(start.decode(errors="replace")[:-1])


def is_recording(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES or bool(MEDIA_SIGNATURE.match(beginning(path)))


def is_label_file(path: Path) -> bool:
    narrow = beginning(path).replace(b"\0", b"")  # Praat may write UTF-16
    return path.suffix.lower() in LABEL_SUFFIXES or bool(_LABEL_SIGNATURE.match(narrow))
