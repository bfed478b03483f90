"""Extracting a store's kept audio again: for another model, or for a newer front end."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from stentor.audio.decode import decode
from stentor.audio.encode import unpack
from stentor.audio.speech import prepare
from stentor.backend.voiceprint import Voiceprint
from stentor.base.arrays import Floats
from stentor.base.batch import map_ordered
from stentor.base.display import Result
from stentor.base.errors import RecordingError, StoreError
from stentor.base.files import PathLike
from stentor.base.progress import note, track
from stentor.corpus.recording import Recording, Samples
from stentor.encoders.registry import Model, ModelLike, load_model
from stentor.recognition.binding import bind, model_of, refit_site, site_is_outdated
from stentor.recognition.extraction import Extractor
from stentor.recognition.script import Sources, voiceprints
from stentor.store.connection import is_created, is_writable, store_path
from stentor.store.links import Clip
from stentor.store.store import Sound, Store, open_store


@dataclass(frozen=True)
class Migration(Result):
    """`recordings` is 0 where the store had this model already."""

    model: str
    recordings: int


def migrate(
    model: ModelLike, *, store: PathLike | None = None, executor: Executor | None = None
) -> Migration:
    """Embed all of a store's recordings with `model`, and refit its calibration.

    The store stays usable meanwhile, and changes in one step at the end. Given the store's own
    model at a new path, this only records the path.
    """
    path, loaded = store_path(store), load_model(model)
    with open_store(path, "write") as opened:
        if (opened.setting("model") or {}).get("digest") == loaded.digest:
            bind(opened, loaded)
            return Migration(loaded.name, 0)

    def every_sound(opened: Store) -> list[Sound]:
        if names := opened.without_audio():
            raise StoreError(
                f"the audio of {', '.join(names[:5])} was not kept, so it cannot be converted; "
                "remove them or undo the calibration, or enrol into a new store"
            )
        return opened.sounds()

    return Migration(
        loaded.name, _extract_again(path, loaded, every_sound, executor, outdated=False)
    )


def model_for(
    path: Path, wanted: ModelLike | None, executor: Executor | None = None, **how: str
) -> Model:
    """The model of the store at `path`, which is brought up to date if it can be written.

    For a store yet to be made, it is `wanted` or the default. `how` goes to `load_model`.
    """
    if not is_created(path):
        return load_model(wanted, **how)
    with open_store(path, "read", empty=True) as store:
        model, outdated = model_of(store, wanted, **how), _is_outdated(store)
    if outdated and is_writable(path):
        _update(path, model, executor)
    return model


@contextmanager
def current_store(
    path: Path, wanted: ModelLike | None, executor: Executor | None = None
) -> Iterator[tuple[Store, Model]]:
    """Open a store to read, with its model and with voiceprints from today's front end.

    A store that is outdated and read-only is brought up to date in a private copy.
    """
    with open_store(path) as store:
        model = model_of(store, wanted)
        if not _is_outdated(store):
            yield store, model
            return
    with tempfile.TemporaryDirectory(prefix="stentor-") as scratch:
        current = path
        if not is_writable(path):
            note(f"{path} is read-only, so each run updates a copy; open it once with write access")
            with open_store(path) as store:
                current = store.copy_to(Path(scratch, path.name))
        _update(current, model, executor)
        with open_store(current) as store:
            yield store, model


def _is_outdated(store: Store) -> bool:
    return bool(
        store.sounds(outdated=True) or store.links.clips(outdated=True)
    ) or site_is_outdated(store)


def _update(path: Path, model: Model, executor: Executor | None) -> None:
    def outdated(store: Store) -> list[Sound]:
        model_of(store, model)  # which fails if somebody has migrated it meanwhile
        return store.sounds(outdated=True)

    _extract_again(path, model, outdated, executor, outdated=True)


def _extract_again(
    path: Path,
    model: Model,
    wanted: Callable[[Store], list[Sound]],
    executor: Executor | None,
    *,
    outdated: bool,
) -> int:
    """Embed the `wanted` sounds outside any transaction, and then swap them all in one.

    The clips of sound checks go with them: all, or only the `outdated`.
    """
    done: dict[Sound, Voiceprint] = {}
    ends: dict[int, tuple[Voiceprint, Voiceprint]] = {}
    while True:  # again, if somebody enrolled in the meantime
        with open_store(path, "write") as store:
            sounds, clips = wanted(store), store.links.clips(outdated=outdated)
            missing = [sound for sound in sounds if sound not in done]
            unheard = {id: clip for id, clip in clips.items() if id not in ends}
            if not (missing or unheard):
                for id in clips:
                    store.links.put_voiceprints(id, *ends[id])
                _swap(store, model, {sound.recording: done[sound] for sound in sounds})
                return len(sounds)
        work = partial(_embed_again, Extractor(model, one_talker=True))
        results = map_ordered(work, _with_audio(path, missing), executor)
        done.update(track(results, "Converting the store", len(missing)))
        if unheard:
            both = map_ordered(partial(_both_again, model), _with_ends(path, unheard), executor)
            ends.update(track(both, "Converting the sound checks", len(unheard)))


def _with_ends(path: Path, clips: Mapping[int, Clip]) -> Iterator[tuple[int, Clip, Floats, bytes]]:
    sources = Sources(path)
    for id, clip in clips.items():
        clean = sources.samples(clip)
        with open_store(path) as store:
            flac = store.links.flac(id)
        if flac is not None:
            yield id, clip, clean, flac


def _both_again(
    model: Model, task: tuple[int, Clip, Floats, bytes]
) -> tuple[int, tuple[Voiceprint, Voiceprint]]:
    id, clip, clean, flac = task
    return id, voiceprints(model, clip, clean, unpack(flac)[0], min_seconds=0)


def _with_audio(path: Path, sounds: list[Sound]) -> Iterator[tuple[Sound, bytes]]:
    for sound in sounds:
        with open_store(path) as store:
            flac = store.flac(sound.recording)
        if flac is not None:  # or else it has just been removed
            yield sound, flac


def _embed_again(extractor: Extractor, task: tuple[Sound, bytes]) -> tuple[Sound, Voiceprint]:
    sound, flac = task
    try:
        speech = prepare(decode(Recording(Samples(*unpack(flac)))), min_seconds=0)
    except RecordingError as error:
        raise StoreError(
            t"cannot convert {sound.file}: {error}; nothing was changed", "store-failed"
        ) from error
    voiceprint = extractor.of_speech(speech, sound.stated_effort)
    kept = (note for note in sound.notes.split() if note in ("damaged", "shortened"))  # of the file
    return sound, replace(voiceprint, notes=(*voiceprint.notes, *kept))


def _swap(store: Store, model: Model, fresh: Mapping[int, Voiceprint]) -> None:
    speakers = {store.replace_voiceprint(*pair) for pair in fresh.items()}
    for speaker in sorted(speakers):
        store.refresh(speaker)
    bind(store, model)
    refit_site(store, model)
