"""Who may talk to the service: the Host, the Origin and the token, for WebSockets too."""

import base64
import ipaddress
import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import Scope

PUBLIC = ("/", "/healthz", "/openapi.json")
PAGE = "/page"  # its files hold no data, so they need no token either
# A browser cannot set a WebSocket's headers, so it offers the token as a second subprotocol.
SUBPROTOCOL, TOKEN_SUBPROTOCOL = "stentor", "bearer."


@dataclass(frozen=True)
class Access:
    """`hosts` are the names of this service. One that is `remote` also answers to any address.

    A foreign page can point a name of its own at this machine, but never an address.
    """

    token: str = field(repr=False)
    hosts: Collection[str] = ()
    remote: bool = False

    def check(self, scope: Scope) -> None:
        """Raise `HTTPException` unless the request may go on."""
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._is_own(host_name(host)):
            cause = "this service does not answer to that host name; start it with --allow-host"
            raise HTTPException(403, cause)
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "requests from the pages of other sites are refused")
        path = scope["path"]
        if scope["type"] == "http" and (path in PUBLIC or path.startswith(f"{PAGE}/")):
            return
        if not self._has_token(headers, scope.get("subprotocols", ())):
            cause = "send the service's token as Authorization: Bearer"
            raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})

    def _is_own(self, name: str) -> bool:
        if name == "localhost" or name in self.hosts:
            return True
        try:
            return ipaddress.ip_address(name).is_loopback or self.remote
        except ValueError:
            return False

    def _has_token(self, headers: Headers, subprotocols: Collection[str]) -> bool:
        token = self.token.encode()
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return secrets.compare_digest(given.strip().encode("latin-1"), token)
        wanted = TOKEN_SUBPROTOCOL.encode() + base64.urlsafe_b64encode(token).rstrip(b"=")
        return any(secrets.compare_digest(each.encode(), wanted) for each in subprotocols)


def host_name(host: str) -> str:
    """The name in ``name:port``, in lower case, or nothing where that is malformed."""
    try:
        parts = urlsplit(f"//{host}")
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.netloc == host and "@" not in host else ""
