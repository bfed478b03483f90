"""Commands that are composed of groups of options, so that each option is declared once.

A command's parameter is a group if it is a dataclass, a `TypedDict` of `base.options`, or is
`Made` by a function. Typer is shown the options of all groups, and the command gets the groups.
"""

from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, is_dataclass
from functools import cache, wraps
from inspect import Parameter, Signature, signature
from types import GenericAlias
from typing import Annotated, Any, cast, get_args, is_typeddict

from typer import Option

from stentor.base.options import declared

Maker = Callable[..., Any]


@dataclass(frozen=True)
class Made:
    """Marks a parameter whose value is that of a function of further options."""

    by: Maker


def composed(command: Maker) -> Maker:
    @wraps(command)
    def flat(**given: object) -> object:
        return _make(command, given)

    options = {each.name: each.replace(kind=each.KEYWORD_ONLY) for each in _options(command)}
    cast(Any, flat).__signature__ = Signature(list(options.values()))
    flat.__annotations__ = {name: each.annotation for name, each in options.items()}
    return flat


def repeated(group: type) -> Maker:
    """The options of a `TypedDict`, which may each be given many times, and are marked with *."""

    def maker(**given: object) -> object:
        return given

    cast(Any, maker).__signature__ = Signature(list(_declared(group, "* ")))
    return maker


def _declared(group: type, mark: str = "") -> Iterator[Parameter]:
    for name, (kind, about) in declared(group).items():
        assert about
        option = Option(metavar=about.metavar, help=mark + about.help, min=about.limits.get("ge"))
        given: Any = GenericAlias(list, get_args(kind)[0]) | None if mark else kind
        hint = Annotated[given, option]
        yield Parameter(name, Parameter.KEYWORD_ONLY, default=about.default, annotation=hint)


@cache
def _parameters(maker: Maker) -> list[tuple[Parameter, Maker | None]]:
    if is_typeddict(maker):
        return [(each, None) for each in _declared(cast(type, maker))]
    own = signature(maker, annotation_format=Format.FORWARDREF).parameters.values()
    return [(each, _maker_of(each.annotation)) for each in own]


def _maker_of(hint: Any) -> Maker | None:
    marks = [mark.by for mark in getattr(hint, "__metadata__", ()) if isinstance(mark, Made)]
    return (
        cast(Maker, hint) if is_dataclass(hint) or is_typeddict(hint) else next(iter(marks), None)
    )


def _options(maker: Maker) -> Iterator[Parameter]:
    for parameter, group in _parameters(maker):
        yield from _options(group) if group else [parameter]


def _make(maker: Maker, given: Mapping[str, object]) -> object:
    parts = _parameters(maker)
    return maker(**{p.name: _make(group, given) if group else given[p.name] for p, group in parts})
