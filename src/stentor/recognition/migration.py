"""Moving a store to another model, from the audio that it kept."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from stentor.audio.decode import decode
from stentor.audio.encode import unpack
from stentor.audio.speech import prepare
from stentor.backend.voiceprint import Voiceprint
from stentor.base.batch import map_ordered
from stentor.base.errors import RecordingError, StentorError
from stentor.base.files import PathLike
from stentor.base.progress import track
from stentor.corpus.recording import Recording, Samples
from stentor.encoders.registry import Model, ModelLike, load_model
from stentor.recognition.binding import bind, refit_site
from stentor.recognition.extraction import Extractor
from stentor.store.connection import store_path
from stentor.store.store import Sound, Store, open_store


@dataclass(frozen=True)
class Migration:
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
    done: dict[Sound, Voiceprint] = {}
    while True:  # again, if somebody enrolled in the meantime
        with open_store(path, "write") as opened:
            if (opened.setting("model") or {}).get("digest") == loaded.digest:
                bind(opened, loaded)
                return Migration(loaded.name, 0)
            if names := opened.without_audio():
                raise StentorError(
                    f"the audio of {', '.join(names[:5])} was not kept, so it cannot be converted; "
                    "remove them or undo the calibration, or enrol into a new store"
                )
            sounds = opened.sounds()
            if not (missing := [sound for sound in sounds if sound not in done]):
                _swap(opened, loaded, {sound.recording: done[sound] for sound in sounds})
                return Migration(loaded.name, len(sounds))
        work = partial(_embed_again, Extractor(loaded, one_talker=True))
        results = map_ordered(work, _with_audio(path, missing), executor)
        done.update(track(results, "Converting", len(missing)))


def _with_audio(path: Path, sounds: list[Sound]) -> Iterator[tuple[Sound, bytes]]:
    for sound in sounds:
        with open_store(path) as store:
            flac = store.flac(sound)
        if flac is not None:  # or else it has just been removed
            yield sound, flac


def _embed_again(extractor: Extractor, task: tuple[Sound, bytes]) -> tuple[Sound, Voiceprint]:
    sound, flac = task
    try:
        speech = prepare(decode(Recording(Samples(*unpack(flac)))), min_seconds=0)
    except RecordingError as error:
        raise StentorError(f"cannot convert {sound.file}: {error}; nothing was changed") from error
    voiceprint = extractor.of_speech(speech, sound.stated_effort)
    return sound, replace(voiceprint, notes=tuple(sound.notes.split()))


def _swap(store: Store, model: Model, voiceprints: Mapping[int, Voiceprint]) -> None:
    speakers = {store.replace_voiceprint(*pair) for pair in voiceprints.items()}
    for speaker in sorted(speakers):
        store.refresh(speaker)
    bind(store, model)
    refit_site(store, model)
