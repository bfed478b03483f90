"""The voiceprints and trials on which ``fit_calibration.py`` fits: corpora over random channels."""

import pickle
import zlib
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from simulation import RATE, Simulator, sound

import stentor
from stentor.audio.speech import load_speech
from stentor.backend.calibration import Matches
from stentor.backend.profiles import profiles_of
from stentor.backend.scoring import Backend, Scorer
from stentor.backend.voiceprint import Known, Voiceprint, pooled
from stentor.base.batch import map_ordered
from stentor.recognition.extraction import Extractor

# Of each speaker, effort and half of the sentences or sessions: the clips to take, over a channel
# and clean. "crowd" is many speakers of the background, as they were recorded.
CORPORA = {"ravdess": (2, 4), "nemo": (3, 8), "emodb": (2, 5), "chapters": (2, 4), "crowd": (0, 2)}
CROWD_SPEAKERS = 180
CHANNELS = ("codec", "codec", "codec", "vocoder", "radio", "radio", "room", "room", "noise")
CHANNELS += ("microphone", "whisper", "microphone", "wideband", "overload")
LONGEST_SECONDS, CROPPED_SHARE = 6, 0.1


@dataclass(frozen=True)
class Clip:
    speaker: str
    sex: str
    effort: str
    half: int
    voiceprint: Voiceprint


@dataclass(frozen=True, eq=False)
class Group:
    """Same-sex trials of one effort, in one kind of store, over one pair of channels."""

    corpus: str
    families: tuple[str, str]
    store: str
    effort: str
    matches: Matches
    known: np.ndarray
    questioned: np.ndarray
    candidates: np.ndarray

    @property
    def target(self):
        return self.known == self.questioned


def sample(data, corpus, count):
    """Return (recording, half) for up to `count` clips of each speaker, effort and half."""
    recordings = stentor.read_corpus(
        data / "speech" / ("background" if corpus == "crowd" else corpus)
    )
    texts = sorted({r.text or "" for r in recordings})
    groups, seen = {}, {}
    for r in recordings:
        seen[r.speaker] = seen.get(r.speaker, 0) + 1
        half = (seen[r.speaker] if corpus == "crowd" else texts.index(r.text)) % 2
        if r.effort in ("normal", "shouted") and r.sex:
            groups.setdefault((r.speaker, r.effort, half), []).append((r, half))
    speakers = sorted({speaker for speaker, _, half in groups if half == 0})
    kept = set(speakers[:: -(-len(speakers) // CROWD_SPEAKERS)])
    return [pair for key, pairs in groups.items() if key[0] in kept for pair in pairs[:count]]


def extract(models, data, corpus, number, cache):
    """Return each model's clips of one corpus over one channel. Channel -1 is none at all."""
    paths = [cache / f"{model.card.kind}-{corpus}-{number}.pickle" for model in models]
    if missing := [(m, p) for m, p in zip(models, paths, strict=True) if not p.exists()]:
        chosen = sample(data, corpus, CORPORA[corpus][number < 0])
        simulator = Simulator(data / "sounds", [zlib.crc32(corpus.encode()), number + 1])
        audio = [sound.__wrapped__(r.path)[: LONGEST_SECONDS * RATE] for r, _ in chosen]
        for i in np.flatnonzero(simulator.random.random(len(audio)) < CROPPED_SHARE):
            start = max(len(audio[i]) // 2 - RATE // 2, 0)
            audio[i] = audio[i][start : start + round(simulator.random.uniform(0.8, 1.4) * RATE)]
        if number >= 0:
            audio = getattr(simulator, CHANNELS[number])(audio)
        found = list(map_ordered(partial(_voiceprints, [m for m, _ in missing]), audio))
        for column, (_, path) in enumerate(missing):
            pairs = zip(chosen, found, strict=True)
            clips = [(r.speaker, r.sex, r.effort, h, v[column]) for (r, h), v in pairs if v]
            path.write_bytes(pickle.dumps(clips))
    return [[Clip(*clip) for clip in pickle.loads(path.read_bytes())] for path in paths]


def _voiceprints(models, samples):
    try:
        speech = load_speech(
            stentor.Recording(stentor.Samples(samples / np.abs(samples).max(), RATE))
        )
    except stentor.RecordingError:
        return None
    return [Extractor(model, one_talker=True).of_speech(speech) for model in models]


def groups_of(model, corpus, heard):
    """Yield the trials of a corpus, given its clips by channel number.

    The sides share a channel, or one is clean, or each has another. A store holds a third of the
    speakers, with or without their shouts, or two of them, or one, or a crew of which some or one
    came over the channel. Some questioned sides are several clips together.
    """
    others = [number for number in heard if number >= 0]
    pairs = [(n, n) for n in heard] + [(-1, n) for n in others] + [(n, -1) for n in others[::2]]
    pairs += list(zip(others[::2], others[3:] + others, strict=False))
    speakers = [s for _, s in sorted({(c.sex, c.speaker) for c in heard[-1]})]

    def enrol(number, speaker, half, efforts=("normal",), count=99):
        own = [c for c in heard[number] if (c.speaker, c.half) == (speaker, half)]
        return [c for c in own if c.effort in efforts][:count]

    for known, questioned in pairs:
        stores = []
        for turn in range(6 if known == questioned == -1 else 3):
            crew, half = speakers[turn % 3 :: 3], turn % 2
            stores.append(("crew", half, [enrol(known, s, half) for s in crew]))
            stores.append(("pair", half, [enrol(known, s, half) for s in crew[turn % 2 :][:2]]))
            if known == questioned:
                both = ("normal", "shouted")
                stores.append(("own", half, [enrol(known, s, half, both) for s in crew]))
            if known == questioned != -1:
                mixed = [enrol(-1 if i % 3 else known, s, half) for i, s in enumerate(crew)]
                stores.append(("mixed", half, mixed))
                for odd in crew[:4]:
                    rest = [enrol(-1, s, half) for s in crew if s != odd]
                    if own := enrol(known, odd, half):
                        stores.append(("lone", half, [own, *rest]))
        for i, speaker in enumerate(speakers):
            stores.append(("one", i % 2, [enrol(known, speaker, i % 2, count=1 + i // 2 % 3)]))
            if known == questioned:
                stores.append(("one loud", i % 2, [enrol(known, speaker, i % 2, ("shouted",))]))
        rows = {}
        probes = heard[questioned] + _joined(heard[questioned])
        for store, half, enrolled in stores:
            tested = [clip for clip in probes if clip.half != half]
            sought = 1 if store == "lone" else None
            for effort, row in _play(model, list(filter(None, enrolled)), tested, sought):
                rows.setdefault((store, effort), []).append(row)
        families = tuple("clean" if n < 0 else CHANNELS[n] for n in (known, questioned))
        for (store, effort), parts in rows.items():
            matches, *columns = zip(*parts, strict=True)
            group = Group(
                corpus,
                families,
                store,
                effort,
                Matches.join(matches),
                *map(np.concatenate, columns),
            )
            if group.target.sum() >= 4 and (~group.target).sum() >= 4:
                yield group


def _joined(clips):
    groups = {}
    for clip in clips:
        groups.setdefault((clip.speaker, clip.effort, clip.half), []).append(clip)
    return [
        replace(own[0], voiceprint=pooled([clip.voiceprint for clip in own]))
        for own in groups.values()
        if len(own) > 1
    ]


def _play(model, enrolled, tested, sought):
    """Trials are against the first `sought` of the enrolled, or all."""
    if not enrolled:
        return
    known = [[Known(_labelled(clip), clip.speaker) for clip in own] for own in enrolled]
    scorer = Scorer(Backend(model, known), profiles_of(known))
    names, sexes = np.array([(own[0].speaker, own[0].sex) for own in enrolled]).T
    # One speaker meets themselves and a few others, which bounds the work.
    step = 1 if len(names) > 2 else max(len(tested) // 30, 1)
    for i, clip in enumerate(tested, zlib.crc32(names[0].encode())):
        among = np.flatnonzero(sexes[:sought] == clip.sex)
        if len(among) and (clip.speaker in names or i % step == 0):
            sides = names[among], np.full(len(among), clip.speaker), np.full(len(among), len(names))
            yield clip.effort, (scorer.match(clip.voiceprint, among), *sides)


def _labelled(clip):
    """Users state the effort of a shout that they enrol, and seldom that of calm speech."""
    stated = replace(clip.voiceprint.effort, label="shouted", level=1.0, stated=True)
    return replace(clip.voiceprint, effort=stated) if clip.effort == "shouted" else clip.voiceprint
