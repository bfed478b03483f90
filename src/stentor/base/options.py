"""The options that many jobs share, declared once for Python, the command line and HTTP."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Annotated, Any, TypedDict, cast, get_args, get_origin, get_type_hints

from stentor.base.filetypes import RAW_ENCODINGS

PRIOR, CONFIDENCE = 0.5, 0.9


@dataclass(frozen=True, eq=False)
class About:
    """An option's help, default and `limits`, which are named as in Pydantic."""

    help: str
    metavar: str
    default: object = None
    limits: Mapping[str, float] = field(default_factory=dict)


_FROM_1 = {"ge": 1, "lt": 2**31}
_RATE = "The rate of headerless audio. .ul, .al and .sln mean 8000."
_ENCODING = f"The encoding of headerless audio: {', '.join(RAW_ENCODINGS)}."
_PRIOR = "The chance, beforehand, that a voice is a candidate's."
_CONFIDENCE = "How sure a match or a no-match must be."
KEEP_AUDIO = About("Keep the audio in the store, so that it can move to another model.", "", True)


class Reading(TypedDict, total=False):
    """How to read audio. Each is a field of `Recording`, and serves those that do not set it."""

    channel: Annotated[int | None, About("The channel, counting from 1.", "N", None, _FROM_1)]
    track: Annotated[int | None, About("The sound track, counting from 1.", "N", None, _FROM_1)]
    raw_rate: Annotated[int | None, About(_RATE, "HZ", None, _FROM_1)]
    raw_encoding: Annotated[str | None, About(_ENCODING, "E")]


class Deciding(TypedDict, total=False):
    """The fields of the decision's `Rule`."""

    prior: Annotated[float, About(_PRIOR, "P", PRIOR, {"gt": 0, "le": 1})]
    confidence: Annotated[float, About(_CONFIDENCE, "P", CONFIDENCE, {"gt": 0.5, "lt": 1})]


def declared(group: type) -> dict[str, tuple[Any, About | None]]:
    """The type and the description of each option of a group, which is a `TypedDict`."""
    return {
        name: get_args(hint)[:2] if get_origin(hint) is Annotated else (hint, None)
        for name, hint in get_type_hints(group, include_extras=True).items()
    }


def only[Group](group: type[Group], options: Mapping[str, object]) -> Group:
    """Those of the `options` that belong to `group`."""
    names = cast(Any, group).__optional_keys__
    return cast(Group, {name: value for name, value in options.items() if name in names})


def keywords[**P, R](function: Callable[P, R], **synonyms: str) -> Callable[P, R]:
    """Spell out a function's ``**options: Unpack[Group]`` in its signature, and hold callers to it.

    Without this, `help` would not list the options, and a misspelt one could be ignored.
    """
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    *own, rest = signature.parameters.values()
    for name, (kind, about) in declared(*get_args(rest.annotation)).items():
        default = about.default if about else False if kind is bool else None
        own.append(inspect.Parameter(name, rest.KEYWORD_ONLY, default=default, annotation=kind))
    known = {each.name for each in own}

    @wraps(function)
    def checked(*args: P.args, **given: P.kwargs) -> R:
        for name in given.keys() - known:
            if name not in synonyms or synonyms[name] in given:
                raise TypeError(
                    f"{function.__name__}() got an unexpected keyword argument {name!r}"
                )
            given[synonyms[name]] = given.pop(name)
        return function(*args, **given)

    cast(Any, checked).__signature__ = signature.replace(parameters=own)
    return checked


def keywords_and[**P, R](**synonyms: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """As `keywords`, where some options have a second name: ``second="first"``."""
    return lambda function: keywords(function, **synonyms)
