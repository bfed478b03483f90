"""The application: the routes, behind the gate."""

import mimetypes
from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Response
from fastapi.exceptions import RequestValidationError, WebSocketRequestValidationError
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import generate_latest
from starlette.exceptions import HTTPException

import stentor
from stentor.base.errors import StentorError
from stentor.base.filetypes import RAW_ENCODINGS
from stentor.recognition.speakers import ENOUGH_CALM_SECONDS, ENOUGH_LOUD_SECONDS
from stentor.server import errors, limits
from stentor.server.access import PAGE, Access
from stentor.server.forms import plain_form
from stentor.server.gate import Gate
from stentor.server.routes import jobs, live, people, recognition, soundchecks
from stentor.server.service import Served, Service

PAGE_FOLDER = Path(__file__).parent / "page"
DESCRIPTION = """Speaker recognition that holds when people shout.

OpenAPI cannot describe the two WebSockets. `/v1/listen?rate=16000` takes binary messages of mono
16-bit little-endian PCM, and gives a JSON message for each ended turn. `/v1/board` gives the turns
of every stream."""

_open = APIRouter(tags=["service"])
_guarded = APIRouter(tags=["service"])


@dataclass(frozen=True)
class About:
    """`population` is whether comparisons can be validated. The seconds are an enrolment's aim."""

    version: str
    model: str
    population: bool
    upload_bytes: int
    calm_seconds: float = ENOUGH_CALM_SECONDS
    loud_seconds: float = ENOUGH_LOUD_SECONDS
    raw_encodings: tuple[str, ...] = RAW_ENCODINGS


@_open.get("/", include_in_schema=False)
async def page() -> FileResponse:
    return FileResponse(PAGE_FOLDER / "index.html")


@_open.get("/healthz")
async def health() -> dict[str, str]:
    """Answer at once, however busy the workers are."""
    return {"status": "ok"}


@_guarded.get("/metrics", response_class=PlainTextResponse)
async def metrics(service: Served) -> Response:
    """Give the metrics in Prometheus's text format."""
    content = generate_latest(service.metrics.registry)
    return Response(content, media_type="text/plain; version=0.0.4")


@_guarded.get("/v1/about")
async def about(service: Served) -> About:
    """Say what this service runs."""
    model = await service.store_workers.run(service.store.model)
    facts = Path(model.name).name, service.population is not None
    return About(stentor.__version__, *facts, limits.UPLOAD_BYTES)


def create_app(service: Service, access: Access) -> FastAPI:
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry may say otherwise
    app = FastAPI(
        title="Stentor",
        version=stentor.__version__,
        description=DESCRIPTION,
        lifespan=service.running,
        docs_url=None,  # these two pages load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    app.add_middleware(Gate, access=access, service=service)
    refusals = HTTPException, RequestValidationError, WebSocketRequestValidationError, StentorError
    for kind in refusals:
        app.add_exception_handler(kind, errors.handle)
    # The gate checks the token, before any body is read. This only tells OpenAPI of it.
    checks = [Depends(HTTPBearer(auto_error=False)), Depends(plain_form)]
    app.include_router(_open)
    app.include_router(_guarded, dependencies=checks, responses=errors.RESPONSES)
    for module in recognition, people, soundchecks, live, jobs:
        app.include_router(
            module.router, prefix="/v1", dependencies=checks, responses=errors.RESPONSES
        )
    app.include_router(live.sockets, prefix="/v1")
    app.mount(PAGE, StaticFiles(directory=PAGE_FOLDER), "page")
    return app
