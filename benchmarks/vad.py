"""The figures of docs/vad.md: what is heard as speech, and at what effort.

    python benchmarks/vad.py DATA SHARE [--model campplus]

SHARE is Debian's usr/share with the packages that the page lists. Nothing here trained the
networks, except where a row says so. The model matters only for the share of the time.
"""

import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

import stentor
from harness import channels, figures
from harness.audio import decode, read
from harness.corpora import read_meetings
from harness.options import parser_for, print_row
from harness.timing import timed
from stentor.audio.spectrum import FRAMES_PER_SECOND, HOP, RATE, power_spectra
from stentor.audio.vad import detect_speech

MUSIC = {
    "hold music (Asterisk)": "asterisk/moh/*.wav",
    "orchestral (Wesnoth)": "games/wesnoth/*/data/core/music/[!s]*.ogg",
    "electronic (Colobot)": "games/colobot/music/*.ogg",
    "light (Planet Blupi)": "planetblupi/music/*.ogg",
}
SOUNDS = {
    "animals (Tux Paint)": "tuxpaint/stamps/animals/**/*.ogg",
    "household (Tux Paint)": "tuxpaint/stamps/household/**/*.ogg",
    "machines (Colobot)": "games/colobot/sounds/*.wav",
}
STREET = (
    *(f"games/lincity-ng/sounds/{name}*" for name in ("FireStation", "Trafic")),
    "tuxpaint/stamps/vehicles/**/firetruck.ogg",
)
PROMPTS = "asterisk/sounds/*/vm-*.wav"
EFFORTS = ("soft", "normal", "raised", "shouted")
CLIP = 10 * RATE


def files(folder, *patterns):
    """Tux Paint's spoken descriptions are no sounds of the things."""
    found = [
        p for pattern in patterns for p in sorted(folder.glob(pattern)) if "_desc" not in p.name
    ]
    if not found:
        raise SystemExit(f"{folder} holds no {patterns[0]}; docs/vad.md lists the packages")
    return found


def other_sounds(data, share):
    """Yield the name and the clips of each set: up to six of a piece of music, of 10 s each."""

    def lasting(paths):
        return [clip[:CLIP] for clip in map(read, paths) if len(clip) >= RATE]

    music = []
    for name, pattern in MUSIC.items():
        pieces = map(decode, files(share, pattern)[:12])
        clips = [
            p[at : at + CLIP].copy() for p in pieces for at in range(0, len(p) - CLIP, 2 * CLIP)[:6]
        ]
        music += clips
        yield f"Music: {name}", clips
    yield "Music: all those, over GSM", channels.FIXED["gsm"](music)
    yield "Music: strings, jazz, trumpet", lasting(files(data, "sounds/not-speech/music-*"))
    for name, pattern in SOUNDS.items():
        yield f"Sounds: {name}", lasting(files(share, pattern))
    places = files(data, "sounds/ambience/*", "speech/noise/*.flac") + files(share, *STREET)
    yield "Sounds: streets, crowds, weather", lasting(places)
    yield "Sounds: ESC-10 (trained on)", lasting(files(data, "sounds/not-speech/[!m]*"))


def speech_sets(data, share):
    """Yield each corpus and channel, with the clips and their efforts."""
    street = channels.places(
        [], files(share, *STREET) + files(data, "sounds/ambience/city*"), (0, 8)
    )
    music = channels.places([], files(share, MUSIC["hold music (Asterisk)"]), (5, 15))
    every = channels.named(data) | {"street": street, "over music": music}
    for corpus, stride, names in (
        ("ravdess", 1, every),
        ("nemo", 2, every),
        ("avid", 1, ["clean"]),
    ):
        recordings = stentor.read_corpus(data / "speech" / corpus)[::stride]
        recordings = [r for r in recordings if corpus == "avid" or r.effort != "raised"]
        clips = [read(r.path) for r in recordings]
        for name in names:
            yield f"{corpus}, {name}", every[name](clips), [r.effort for r in recordings]
    prompts = [clip for clip in map(read, files(share, PROMPTS)) if len(clip) > 1.5 * RATE]
    yield "telephone prompts", [clip[:CLIP] for clip in prompts], ["normal"] * len(prompts)


def heard(clips):
    """Each clip's `Detection`, or None where it is refused."""
    results = (next(stentor.detect((np.float32(clip), RATE))) for clip in clips)
    return [None if isinstance(each, stentor.Refusal) else each for each in results]


def percent(flags):
    return figures.percent(flags) if len(flags) else ""


def report_sounds(sets):
    print_row("Not speech", "Clips", "Get a voiceprint (%)")
    for name, clips in sets:
        print_row(name, len(clips), percent([each is not None for each in heard(clips)]))


def report_speech(sets):
    print_row(
        *("Speech", "Refused, calm (%)", "Refused, shouted (%)", "Calm read as shouted (%)"),
        *("Shouts found (%)", "Whisper (%)", f"Mean level: {', '.join(EFFORTS)}"),
    )
    for name, clips, efforts in sets:
        found = heard(clips)
        of = {e: [d for d, own in zip(found, efforts, strict=True) if own == e] for e in EFFORTS}
        both = (of["normal"], of["shouted"])
        print_row(
            name,
            *(percent([d is None for d in group]) for group in both),
            *(percent([d.effort == "shouted" for d in group if d]) for group in both),
            percent(["whisper" in d.notes for d in found if d]),
            ", ".join(f"{np.mean([d.level for d in g if d]):.2f}" for g in of.values() if any(g)),
        )


def report_calls(data, share):
    """Two utterances, with 4 s of music as loud as they are before, between and after them."""
    random, size = np.random.default_rng(0), 4 * RATE
    pieces = [read(path) for path in files(share, MUSIC["hold music (Asterisk)"])]
    recordings = stentor.read_corpus(data / "speech" / "ravdess")[::4]
    clips = [read(recording.path) for recording in recordings]
    calls, parts = [], []
    for first, second in zip(clips[::2], clips[1::2], strict=True):
        piece = pieces[len(calls) % len(pieces)]
        music = piece[random.integers(len(piece) - 3 * size) :][: 3 * size]
        talk = [clip / channels.speech_level(clip) for clip in (first, second)]
        before, between, after = np.split(music / music.std(), 3)
        calls.append(np.concatenate([before, talk[0], between, talk[1], after]))
        parts.append(np.repeat([0, 1, 0, 1, 0], [size, len(first), size, len(second), size]))
    print_row(
        "Calls with hold music", "Music kept (%)", "Speech seconds, of those without music (%)"
    )
    for name in ("clean", "gsm"):
        kept, seconds = [], np.zeros(2)
        for call, talking in zip(channels.named(data)[name](calls), parts, strict=True):
            call = call[: len(talking)]
            both = [detect_speech(power_spectra(each)) for each in (call, call[talking == 1])]
            seconds += [activity.seconds for activity in both]
            kept.extend(both[0].kept[talking[::HOP][: len(both[0].kept)] == 0])
        print_row(f"{len(calls)}, {name}", percent(kept), 100 * float(seconds[0] / seconds[1]))


def report_meetings(data):
    """By the frame, with no collar, as a share of the time in which anybody speaks."""
    found, true = [], []
    for path, turns in read_meetings(data).items():
        found.append(detect_speech(power_spectra(read(path))).kept)
        true.append(np.zeros(len(found[-1]), bool))
        for start, end, _ in turns:
            true[-1][round(start * FRAMES_PER_SECOND) : round(end * FRAMES_PER_SECOND)] = True
    found, true = np.concatenate(found), np.concatenate(true)
    print_row("Meetings: false alarm (%)", 100 * float((found & ~true).sum() / true.sum()))
    print_row("Meetings: missed (%)", 100 * float((true & ~found).sum() / true.sum()))


def report_time(data, model):
    """Processor time in one run. Set OMP_NUM_THREADS=1, or waiting threads count too."""
    recordings, own = stentor.read_corpus(data / "speech" / "ravdess")[::3], []

    def detect(*args):
        run = timed(detect_speech, *args)
        own.append(run.thread_seconds)
        return run.result

    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch, "voices.db")
        stentor.enroll_corpus(recordings[::4], store=store, model=model)
        recognizer = stentor.Recognizer(store, model=model)
        paths = [r.path for i, r in enumerate(recordings) if i % 4]
        with mock.patch("stentor.audio.speech.detect_speech", detect):
            whole = timed(lambda: list(recognizer.identify(paths)))
        print_row("Share of `identify`'s time (%)", 100 * sum(own) / whole.cpu_seconds)


def main():
    parser = parser_for(__doc__, model=True)
    parser.add_argument("share", type=Path, metavar="SHARE", help="such as /usr/share")
    args = parser.parse_args()
    report_sounds(other_sounds(args.data, args.share))
    report_speech(speech_sets(args.data, args.share))
    report_calls(args.data, args.share)
    report_meetings(args.data)
    report_time(args.data, stentor.load_model(args.model))


if __name__ == "__main__":
    main()
