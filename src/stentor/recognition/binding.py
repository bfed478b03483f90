"""Tying a store to its model, and to what is learned from its speakers."""

from dataclasses import asdict, replace

from stentor.backend.calibration import Correction
from stentor.backend.holdout import SiteTrials, hold_out, takes_of
from stentor.backend.scoring import MAX_SPEAKERS, Backend, Site
from stentor.backend.site import fit_correction
from stentor.base.errors import StentorError
from stentor.encoders.registry import Model, ModelLike, load_model
from stentor.store.store import Store


def model_of(store: Store, wanted: ModelLike | None = None, device: str = "cpu") -> Model:
    """Load the store's own model. `wanted` may say where it is now, but cannot be another."""
    own = store.setting("model")
    try:
        model = load_model(wanted or (own and own["name"]), device=device)
    except StentorError as error:
        if wanted or not own:
            raise
        raise StentorError(f"the store's model cannot be loaded: {error}") from error
    check_model(store, model)
    if model.format_1_encoder and store.setting("format-1 filterbank"):
        return replace(model, encoder=model.format_1_encoder)
    return model


def check_model(store: Store, model: Model) -> None:
    own = store.setting("model")
    if own and own["digest"] != model.digest:
        which = "another version of " if own["name"] == model.name else ""
        raise StentorError(
            f"{store.path} holds voiceprints of {which}{own['name']}; "
            f"`stentor migrate` converts it to {model.name}"
        )


def bind(store: Store, model: Model) -> None:
    if (store.setting("model") or {}).get("digest") != model.digest:
        store.put("format-1 filterbank", None)
    store.put("model", {"name": model.name, "digest": model.digest})


def claim(store: Store, model: Model) -> None:
    """Before writing voiceprints: a new store takes this model, and any other must have it."""
    check_model(store, model)
    if not store.setting("model"):
        bind(store, model)


def backend_of(store: Store, model: Model) -> Backend:
    site = None
    if fitted := store.setting("correction"):
        correction = Correction(tuple(fitted["slopes"]), tuple(fitted["offsets"]))
        site = Site(store.sample(MAX_SPEAKERS, enrolled=False), correction)
    return Backend(model, store.sample(MAX_SPEAKERS, enrolled=True), site)


def refit_site(store: Store, model: Model, *, measured: bool = False) -> SiteTrials | None:
    """Fit the site's correction to the speakers now in the store, and return its trials.

    If they are to be `measured`, they are also scored by the bare prior, and with the enrolled.
    """
    speakers = store.sample(MAX_SPEAKERS, enrolled=False)
    if not speakers:
        store.put("correction", None)
        return None
    enrolled = store.sample(MAX_SPEAKERS, enrolled=True)
    baselines = [Backend(model), Backend(model, enrolled)] if measured else []
    trials = hold_out(model, enrolled, takes_of(speakers), baselines=baselines)
    store.put("correction", asdict(fit_correction(trials) if trials else Correction()))
    return trials
