"""Every failure as a status and a `Failure`."""

import sqlite3
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from fastapi.exceptions import ValidationException
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse

from stentor.base.errors import Refusal, StentorError
from stentor.base.messages import Code, Field, Message

# Each status's meaning, and its code where the library gave none.
STATUSES: dict[int, tuple[Code, str]] = {
    400: ("bad-request", "The body cannot be parsed"),
    401: ("unauthorized", "The token is missing or wrong"),
    403: ("forbidden", "The Host or Origin is not this service's"),
    404: ("not-found", "There is no such thing, or it has expired"),
    408: ("stalled", "The upload stalled"),
    409: ("not-ready", "Nobody is enrolled yet, or the job has no such result"),
    413: ("too-large", "The body is too large"),
    422: ("bad-option", "The audio or an option cannot be used"),
    429: ("busy", "The service is busy; try again after Retry-After seconds"),
    503: ("store-failed", "The store cannot be read or written"),
}


@dataclass(frozen=True)
class Failure:
    """`error` is for people, and `code` and `fields` for programs. `file` is the refused one."""

    error: str
    code: Code
    fields: Mapping[str, Field]
    file: str | None = None

    @classmethod
    def of(cls, cause: str | Refusal, otherwise: Code = "bad-audio") -> Self:
        message = Message(cause.error if isinstance(cause, Refusal) else cause)
        fields = {k: _text(v) if isinstance(v, str) else v for k, v in message.fields.items()}
        file = _text(cause.file) if isinstance(cause, Refusal) else None
        return cls(_text(message), message.code or otherwise, fields, file)


RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": Failure, "description": meaning} for status, (_, meaning) in STATUSES.items()
}


class RefusedError(StentorError):
    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal.as_error().message)
        self.refusal = refusal


def accepted[T](result: T | Refusal) -> T:
    if isinstance(result, Refusal):
        raise RefusedError(result)
    return result


def busy(cause: str) -> HTTPException:
    return HTTPException(429, f"{cause}; try again shortly", {"Retry-After": "1"})


def response_to(error: Exception) -> JSONResponse:
    cause: str | Refusal
    status, headers = 422, None
    match error:
        case HTTPException():
            cause, status, headers = error.detail, error.status_code, error.headers
        case RefusedError():
            cause = error.refusal
        case ValidationException():
            cause = "; ".join(
                f"{'.'.join(map(str, each['loc'][1:] or each['loc']))}: {each['msg']}"
                for each in error.errors()
            )
        case _:
            cause = Message(t"{error}")
            status = 503 if isinstance(error.__cause__, sqlite3.Error | OSError) else 422
    failure = asdict(Failure.of(cause, STATUSES.get(status, STATUSES[400])[0]))
    return JSONResponse({k: v for k, v in failure.items() if v is not None}, status, headers)


async def handle(_: HTTPConnection, error: Exception) -> JSONResponse:
    return response_to(error)


def _text(message: str) -> str:
    """JSON can carry half of a surrogate pair into a message, but UTF-8 cannot carry it out."""
    return message.encode(errors="backslashreplace").decode()
