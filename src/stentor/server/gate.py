"""The middleware that each request passes before its body is read."""

import asyncio
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stentor.server import limits
from stentor.server.access import Access
from stentor.server.errors import busy, response_to
from stentor.server.service import Service

HEADERS = {
    # A report that the page opens inherits this policy, and has its styles and plots inline.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Gate:
    """Checks access, holds bodies to their limits, adds `HEADERS`, and counts the answers."""

    def __init__(self, app: ASGIApp, access: Access, service: Service) -> None:
        self._app, self._access, self._service = app, access, service
        self._uploading = 0  # bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        started = time.monotonic()

        async def answer(message: Message) -> None:
            if message["type"].endswith("http.response.start"):
                MutableHeaders(scope=message).update(HEADERS)
                route = getattr(scope.get("route"), "name", "none")
                self._service.metrics.answered(route, message["status"], time.monotonic() - started)
            await send(message)

        try:
            self._access.check(scope)
            limit = self._admit(Headers(scope=scope))
        except HTTPException as error:
            return await response_to(error)(scope, receive, answer)
        if scope["type"] == "websocket":
            return await self._app(scope, receive, answer)
        return await self._within(limit, scope, receive, answer)

    def _admit(self, headers: Headers) -> int:
        """Refuse what the headers show to be too much, and return the body's limit."""
        upload = headers.get("content-type", "").lower().startswith("multipart/form-data")
        limit = limits.UPLOAD_BYTES if upload else limits.OTHER_BODY_BYTES
        if int(headers.get("content-length", 0)) > limit:
            raise _too_large(limit)
        if upload:
            self._service.audio_workers.check_room()
        return limit

    async def _within(self, limit: int, scope: Scope, receive: Receive, send: Send) -> None:
        size, complete = 0, False

        async def bounded() -> Message:
            nonlocal size, complete
            try:
                async with asyncio.timeout(None if complete else limits.STALL_SECONDS):
                    message = await receive()
            except TimeoutError:
                cause = f"nothing arrived for {limits.STALL_SECONDS:g} seconds"
                raise HTTPException(408, cause, {"Connection": "close"}) from None
            more, complete = len(message.get("body", b"")), not message.get("more_body")
            size += more
            self._uploading += more
            if size > limit:
                raise _too_large(limit)
            if more and self._uploading > limits.UPLOADING_BYTES:
                raise busy("too much is being uploaded at once")
            return message

        try:
            await self._app(scope, bounded, send)
        finally:
            self._uploading -= size


def _too_large(limit: int) -> HTTPException:
    kind = "an upload" if limit == limits.UPLOAD_BYTES else "a body that is not multipart/form-data"
    return HTTPException(413, f"{kind} is limited to {limit / limits.MIB:g} MiB")
