"""What the library tells a user: a code and fields, which each front end words in its own way.

A message that names an option or holds another message is written as a t-string::

    Message(t"choose one with {'track':option}", "many-tracks", count=3)

Python callers read ``track=`` there, and the command line prints ``--track``.
"""

from collections.abc import Callable, Mapping
from string.templatelib import Template, convert
from typing import Literal, NamedTuple, Self

# docs/errors.md gives the meaning and the fields of each. Programs rely on them.
Code = Literal[
    "failed", "bad-option", "bad-list", "unsuitable-corpus", "bad-output", "bad-model",
    "model-not-installed", "other-model", "store-failed", "nobody-enrolled", "not-enrolled",
    "no-such-recording", "name-taken", "enrolled-as-other", "bad-audio", "not-audio", "no-header",
    "many-tracks", "different-talkers", "no-speech", "too-short", "two-talkers", "same-audio",
    "no-script", "not-the-script", "link-exists", "reserved-name", "no-such-link",
    "bad-request", "unauthorized", "forbidden", "not-found", "stalled", "not-ready", "too-large",
    "busy", "note", "link-not-detected", "no-segmentation", "needs-shouts",
]  # fmt: skip
Field = str | int | float
Text = str | Template


class _Option(NamedTuple):
    keyword: str


class Message(str):
    """A sentence as Python callers read it. Without a `code`, it takes that of a message in it."""

    code: Code | None
    fields: Mapping[str, Field]
    _parts: list[str | _Option]

    def __new__(cls, text: Text, code: Code | None = None, /, **fields: Field) -> Self:
        parts: list[str | _Option] = []
        for piece in text if isinstance(text, Template) else [text]:
            value = piece if isinstance(piece, str) else piece.value
            if isinstance(value, Exception) and len(value.args) == 1:
                value = value.args[0] if isinstance(value.args[0], Message) else value
            value = cls(value) if isinstance(value, Template) else value
            if isinstance(value, Message):
                parts += value._parts
                if code is None:
                    code, fields = value.code, {**value.fields, **fields}
            elif isinstance(piece, str):
                parts.append(piece)
            elif piece.format_spec == "option":
                parts.append(_Option(str(value)))
            else:
                parts.append(format(convert(value, piece.conversion), piece.format_spec))
        message = super().__new__(cls, _joined(parts, "`{}=`".format))
        message.code, message.fields, message._parts = code, fields, parts
        return message

    def spelled(self, spell: Callable[[str], str]) -> str:
        """The sentence, with each option's keyword as `spell` writes it."""
        return _joined(self._parts, spell)


def _joined(parts: list[str | _Option], spell: Callable[[str], str]) -> str:
    return "".join(part if isinstance(part, str) else spell(part.keyword) for part in parts)
