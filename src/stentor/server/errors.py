"""Every failure as a status and ``{"error": cause}``."""

import sqlite3
from dataclasses import asdict, dataclass
from typing import Any

from fastapi.exceptions import ValidationException
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse

from stentor.base.errors import Refusal, StentorError

MEANINGS = {
    400: "The body cannot be parsed",
    401: "The token is missing or wrong",
    403: "The Host or Origin is not this service's",
    404: "There is no such thing, or it has expired",
    408: "The upload stalled",
    409: "Nobody is enrolled yet, or the job has no such result",
    413: "The body is too large",
    422: "The audio or an option cannot be used",
    429: "The service is busy; try again after Retry-After seconds",
    503: "The store cannot be read or written",
}


@dataclass(frozen=True)
class Failure:
    """`file` is set where one recording was refused."""

    error: str
    file: str | None = None


RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": Failure, "description": meaning} for status, meaning in MEANINGS.items()
}


class RefusedError(StentorError):
    def __init__(self, refusal: Refusal) -> None:
        super().__init__(f"{refusal.file}: {refusal.error}")
        self.refusal = refusal


def accepted[T](result: T | Refusal) -> T:
    if isinstance(result, Refusal):
        raise RefusedError(result)
    return result


def busy(cause: str) -> HTTPException:
    return HTTPException(429, f"{cause}; try again shortly", {"Retry-After": "1"})


def response_to(error: Exception) -> JSONResponse:
    match error:
        case HTTPException():
            return JSONResponse({"error": _text(error.detail)}, error.status_code, error.headers)
        case RefusedError():
            return JSONResponse({k: _text(v) for k, v in asdict(error.refusal).items()}, 422)
        case ValidationException():
            causes = (
                f"{'.'.join(map(str, each['loc'][1:] or each['loc']))}: {each['msg']}"
                for each in error.errors()
            )
            return JSONResponse({"error": _text("; ".join(causes))}, 422)
    of_the_server = isinstance(error.__cause__, sqlite3.Error | OSError)
    return JSONResponse({"error": _text(str(error))}, 503 if of_the_server else 422)


async def handle(_: HTTPConnection, error: Exception) -> JSONResponse:
    return response_to(error)


def _text(message: str) -> str:
    """JSON can carry half of a surrogate pair into a message, but UTF-8 cannot carry it out."""
    return message.encode(errors="backslashreplace").decode()
