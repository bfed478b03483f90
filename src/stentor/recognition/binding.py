"""Tying a store to its model, and to what is learned from its speakers."""

from dataclasses import astuple

from stentor.backend.correction import Correction
from stentor.backend.link import Link
from stentor.backend.scoring import MAX_SPEAKERS, Backend, Site
from stentor.backend.site import SiteFit, fit_site
from stentor.base.errors import ModelError, StentorError, StoreError
from stentor.corpus.names import clean_name, name_key
from stentor.encoders.registry import Model, ModelLike, load_model
from stentor.recognition import format1
from stentor.store.schema import FRONT_END
from stentor.store.store import Store

NO_LINK = "none"


def model_of(store: Store, wanted: ModelLike | None = None, **how: str) -> Model:
    """Load the store's own model. `wanted` may say where it is now, but cannot be another."""
    own = store.setting("model")
    try:
        model = load_model(wanted or (own and own["name"]), **how)
    except StentorError as error:
        if wanted or not own:
            raise
        raise ModelError(t"the store's model cannot be loaded: {error}") from error
    check_model(store, model)
    return format1.adapted(store, model)


def check_model(store: Store, model: Model) -> None:
    own = store.setting("model")
    if own and own["digest"] != model.digest:
        which = "another version of " if own["name"] == model.name else ""
        raise ModelError(
            f"{store.path} holds voiceprints of {which}{own['name']}; "
            f"`stentor migrate` converts it to {model.name}",
            "other-model",
            model=own["name"],
        )


def bind(store: Store, model: Model) -> None:
    if (store.setting("model") or {}).get("digest") != model.digest:
        store.put(format1.MARK, None)
    store.put("model", {"name": model.name, "digest": model.digest})


def claim(store: Store, model: Model) -> None:
    """Before writing voiceprints: a new store takes this model, and any other must have it."""
    check_model(store, model)
    if not store.setting("model"):
        bind(store, model)


def backend_of(store: Store, model: Model) -> Backend:
    site = None
    if fitted := store.setting("site"):
        corrections = {
            int(kind): numbers and Correction(*map(tuple, numbers))
            for kind, numbers in fitted["corrections"].items()
        }
        site = Site(store.sample(MAX_SPEAKERS, enrolled=False), corrections)
    return Backend(model, store.sample(MAX_SPEAKERS, enrolled=True), site)


def links_of(store: Store, model: Model, via: str | None = None) -> list[Link]:
    """The usable sound checks: all, or only the one that `via` names."""
    if via is None:
        links = (Link(name, model, store.links.pairs(name)) for name in store.links.days())
        return [link for link in links if link.usable]
    if name_key(name := clean_name(via)) == NO_LINK:
        return []
    link = Link(store.links.named(name), model, store.links.pairs(name))
    if not link.usable:
        raise StoreError(f"too many clips of {link.name} were erased; repeat the sound check")
    return [link]


def site_is_outdated(store: Store) -> bool:
    return store.has_site() and (store.setting("site") or {}).get("front_end") != FRONT_END


def relearn(store: Store) -> None:
    """After an erasure or a correction, fit again what the store keeps of its speakers."""
    if store.setting("site"):
        try:
            model = model_of(store)
        except StentorError:  # erasure must not wait for a model, so the next use refits
            store.put("site", None)
        else:
            refit_site(store, model)


def refit_site(store: Store, model: Model) -> SiteFit | None:
    """Fit the site's corrections to the speakers now in the store."""
    speakers = store.sample(MAX_SPEAKERS, enrolled=False)
    if not speakers:
        store.put("site", None)
        return None
    fitted = fit_site(model, store.sample(MAX_SPEAKERS, enrolled=True), speakers)
    corrections = {k: c and astuple(c) for k, c in (fitted.corrections if fitted else {}).items()}
    store.put("site", {"front_end": FRONT_END, "corrections": corrections})
    return fitted
