"""A store that may be made, emptied or migrated while a long-running process uses it."""

import threading
from functools import lru_cache, partial

from stentor.backend.decision import Rule
from stentor.base.batch import INLINE
from stentor.base.files import PathLike
from stentor.encoders.registry import Model, ModelLike
from stentor.recognition.gallery import Gallery
from stentor.recognition.identification import Recognizer
from stentor.recognition.migration import model_for
from stentor.store.connection import check_location, is_created, store_path
from stentor.store.store import open_store

KEPT_RECOGNIZERS = 16  # one for each roster in use; each holds its own copy of the profiles


class FollowedStore:
    """Keeps the store's model loaded, and its speakers at hand. Threads may share it."""

    def __init__(
        self,
        store: PathLike | None,
        model: ModelLike | None = None,
        device: str = "cpu",
        precision: str = "auto",
    ) -> None:
        self.path = store_path(store).absolute()
        check_location(self.path)
        self._load = partial(model_for, self.path, device=device, precision=precision)
        self._model = self._load(model)
        self._lock = threading.Lock()
        self._recognizers = lru_cache(KEPT_RECOGNIZERS)(Recognizer)

    def model(self) -> Model:
        return self._look()[0]

    def has_speakers(self) -> bool:
        return self._look()[1]

    def recognizer(
        self, among: tuple[str, ...] | None, via: str | None, rule: Rule
    ) -> Recognizer | None:
        """None while nobody is enrolled."""
        model, anybody = self._look()
        if not anybody:
            return None
        return self._recognizers(
            self.path, among=among, via=via, model=model, executor=INLINE, **vars(rule)
        )

    def candidates(
        self, among: tuple[str, ...] | None = None, via: str | None = None
    ) -> tuple[Model, Gallery | None]:
        if recognizer := self.recognizer(among, via, Rule()):
            gallery = recognizer.gallery()
            return gallery.scorer.backend.model, gallery
        return self._model, None

    def forget(self) -> None:
        """Drop what was read from the store, after somebody has been erased from it."""
        self._recognizers.cache_clear()

    def _look(self) -> tuple[Model, bool]:
        if not is_created(self.path):
            return self._model, False
        with open_store(self.path, empty=True) as store:
            own, anybody = store.setting("model"), store.has_speakers()
        with self._lock:
            if own and own["digest"] != self._model.digest:
                self._model = self._load(None)
            return self._model, anybody
