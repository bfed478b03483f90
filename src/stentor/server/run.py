"""Starting the service, and stopping it cleanly."""

import asyncio
import ipaddress
import os
import secrets
import signal
import socket
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from stentor.base.batch import CORES, local_pool
from stentor.base.errors import OptionError, StentorError
from stentor.base.files import PathLike
from stentor.base.progress import note
from stentor.corpus.reader import read_corpus
from stentor.encoders.registry import ModelLike
from stentor.recognition.following import FollowedStore
from stentor.server import limits
from stentor.server.access import Access, host_name
from stentor.server.app import create_app
from stentor.server.service import Service


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8470,
    allow_host: Sequence[str] = (),
    store: PathLike | None = None,
    model: ModelLike | None = None,
    population: PathLike | None = None,
    workers: int | None = None,
    device: str = "cpu",
    precision: str = "auto",
) -> None:
    """Print the address to open, and serve until SIGTERM or Ctrl-C. Port 0 takes a free one.

    The token is ``STENTOR_TOKEN``, or else a random one, which is then part of the address.
    `allow_host` has further names that clients reach it by, such as a proxy's. Comparisons are
    validated on the corpus `population`.
    """
    chosen = os.environ.get("STENTOR_TOKEN", "").strip()
    if not (chosen.isascii() and chosen.isprintable()):
        raise OptionError("STENTOR_TOKEN must be printable ASCII, as an HTTP header is")
    token = chosen or secrets.token_urlsafe(24)
    names = [allow_host] if isinstance(allow_host, str) else allow_host
    if malformed := [name for name in names if not host_name(name)]:
        raise OptionError(
            t"{'allow_host':option} takes a name such as radio.example, not {malformed[0]}"
        )
    if population is not None:
        read_corpus(population, needs=["speaker"])
    with _listening(host, port) as listener, local_pool(workers) as executor:
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        hosts = {host_name(name) for name in (*names, host)} - {""}
        if not bound.is_loopback:
            hosts.add(socket.gethostname().lower())
            note("other machines can connect, and nothing is encrypted; put a TLS proxy in front")
        followed = FollowedStore(store, model, device=device, precision=precision)
        _warm_up(followed)
        corpus = None if population is None else Path(population)
        service = Service(followed, corpus, workers or CORES, executor)
        most = _room_for_connections()
        config = uvicorn.Config(
            create_app(service, Access(token, hosts, remote=not bound.is_loopback)),
            http=type("Connection", (_Connection,), {"most": most}),
            ws="websockets-sansio",
            ws_max_size=limits.MESSAGE_BYTES,
            ws_per_message_deflate=False,  # audio does not shrink
            log_config=None,
            log_level="warning",  # the lines below that level show addresses, which hold names
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=limits.SHUTDOWN_SECONDS,
        )
        shown = "localhost" if bound.is_unspecified else f"[{host}]" if ":" in host else host
        fragment = "" if chosen else f"#token={token}"  # which no browser sends, or proxy logs
        _run(uvicorn.Server(config), listener, f"http://{shown}:{port}/{fragment}")


def _listening(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=limits.CONNECTIONS)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0].lower()
        raise StentorError(
            t"cannot listen on {host}, port {port}: {cause}; "
            t"change {'host':option} or {'port':option}"
        ) from error
    # Connections inherit this. Without it, an answer's body waits for its header's ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _room_for_connections() -> int:
    """Ask for enough open files, since macOS starts with 256. Fewer mean fewer connections."""
    if sys.platform == "win32":  # where a socket is not a file
        return limits.CONNECTIONS
    import resource

    wanted = limits.CONNECTIONS + limits.OTHER_FILES
    now, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = min(wanted, wanted if ceiling == resource.RLIM_INFINITY else ceiling)
    if now != resource.RLIM_INFINITY and now < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, ceiling))
    return limits.CONNECTIONS * allowed // wanted


def _warm_up(store: FollowedStore) -> None:
    """Load the encoder and the speakers now, so that the first turn does not wait for them."""
    store.candidates()
    if session := getattr(store.model().encoder, "session", None):
        session.open()


def _run(server: uvicorn.Server, listener: socket.socket, address: str) -> None:
    """Uvicorn raises a signal again once it has shut down, so SIGTERM's handler must not kill."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    former = signal.signal(signal.SIGTERM, server.handle_exit) if on_main_thread else None
    try:
        print(f"Stentor is at {address}", flush=True)
        server.run([listener])
    finally:
        if former is not None:
            signal.signal(signal.SIGTERM, former)


class _Connection(H11Protocol):
    """Uvicorn would wait for ever on a client that sends no request, or reads no answer."""

    most: int

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._seen: Any = None
        if len(self.connections) > self.most:
            transport.abort()
        self._watch()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _watch(self) -> None:
        """Also after an upgrade to a WebSocket, which may be idle but must read."""
        unsent = self.transport.get_write_buffer_size()
        upgraded = self.transport.get_protocol() is not self
        idle = not upgraded and (self.cycle is None or self.cycle.response_complete)
        seen, self._seen = self._seen, (self.cycle, idle, unsent)
        if seen == self._seen and (idle or unsent):
            self.transport.abort()
        elif unsent or not (upgraded and self.transport.is_closing()):
            self._timer = self.loop.call_later(limits.STALL_SECONDS, self._watch)
