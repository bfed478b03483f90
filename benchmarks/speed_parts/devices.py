"""CAM++'s arithmetic and hardware: the 8-bit graph, many cores, and a GPU."""

import numpy as np

import stentor
from harness import channels
from harness.audio import RATE, read
from harness.timing import timed
from stentor.audio.speech import load_speech
from stentor.base.batch import CORES
from stentor.encoders.campplus.checkpoint import state_dict

CLIPS_A_CHANNEL = 16


def score_change(first, second):
    """The RMS change of the cosines between all pairs of two sets of embeddings."""
    moved = (first @ first.T - second @ second.T)[np.triu_indices(len(first), 1)]
    return np.sqrt(np.mean(moved**2))


def field_features(speech, encoder):
    """Yield each channel of the field protocol, with the features of some clips over it."""
    corpora = (stentor.read_corpus(speech / name) for name in ("ravdess", "nemo", "background"))
    paths = [r.path for corpus in corpora for r in corpus[:: len(corpus) // 100]]
    random = np.random.default_rng(1)
    for name, channel in channels.named(speech.parent).items():
        clips = [read(path)[:64_000] for path in random.choice(paths, CLIPS_A_CHANNEL)]
        features = []
        for heard in channel(clips):
            samples = stentor.Samples(heard / np.abs(heard).max(), RATE)
            try:
                features.append(encoder.features(load_speech(stentor.Recording(samples))))
            except stentor.RecordingError:
                continue
        yield name, features


def eight_bits(speech, folder):
    quick, exact = (stentor.load_model("campplus", precision=p).encoder for p in ("auto", "float"))
    if not quick.reduced:
        yield "The 8-bit graph", "not used on this processor"
        return
    changes, seconds = {}, np.zeros(2)
    for name, features in field_features(speech, exact):
        runs = [timed(encoder.embed, features) for encoder in (quick, exact)]
        changes[name] = score_change(*(run.result for run in runs))
        seconds += [run.thread_seconds for run in runs]
    worst, overall = max(changes, key=changes.get), np.sqrt(np.mean(np.square([*changes.values()])))
    yield (
        "The 8-bit graph",
        f"{seconds[1] / seconds[0]:.2f}× the float graph; scores move by {overall:.4f} RMS, "
        f"and by {changes[worst]:.4f} over the worst channel, {worst}",
    )


def identifying(recordings, store, model, workers=None):
    with stentor.local_pool(workers) as pool:
        return timed(stentor.identify, recordings, store=store, model=model, executor=pool).seconds


def enrolled(speech, folder):
    """A store, and a batch that is long enough for worker processes."""
    recordings, store = stentor.read_corpus(speech / "nemo"), folder / "voices.db"
    stentor.enroll_corpus(recordings[::20], store=store, model="campplus")
    return store, recordings * CORES


def cores(speech, folder):
    store, batch = enrolled(speech, folder)
    alone = identifying(batch[: len(batch) // CORES], store, "campplus", 1)
    gain = CORES * alone / identifying(batch, store, "campplus")
    yield f"`identify` on {CORES} cores", f"{gain:.1f}× one core"


def gpu(speech, folder):
    try:
        model = stentor.load_model("campplus", device="cuda")
    except stentor.StentorError as error:
        yield "A GPU", str(error)
        return
    from stentor.encoders.campplus.gpu import TorchSession

    exact = stentor.load_model("campplus", precision="float").encoder
    features = [each for _, own in field_features(speech, exact) for each in own]
    change = score_change(model.encoder.embed(features), exact.embed(features))
    plain = TorchSession(state_dict(model.card.path.read_bytes()), "cuda", half=False)
    plain.run_each(features)
    singly = timed(lambda: [plain.run_each([each]) for each in features * 10]).seconds
    batched = timed(model.encoder.embed, features * 10).seconds
    yield "The network on a GPU", f"{singly / batched:.1f}× one file at a time; {change:.4f} RMS"
    store, batch = enrolled(speech, folder)
    gain = identifying(batch, store, "campplus") / identifying(batch, store, model)
    yield "`identify` on a GPU", f"{gain:.1f}× the CPU's {CORES} cores"
