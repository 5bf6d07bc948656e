"""Who is let in: the Host, the Origin, the token and the size of every request are checked."""

import hmac
from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

COOKIE = "sounding"
MAX_BODY = 1_000_000
_UPLOAD_PATHS = ("/runs/upload", "/runs/upload/check")
_PUBLIC = ("/", "/health")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


def cookie_for(token: str) -> str:
    """What a browser keeps in place of the token."""
    return hmac.new(token.encode(), b"browser", "sha256").hexdigest()


class Guard:
    def __init__(self, app: ASGIApp, token: str, names: Collection[str], max_upload: int) -> None:
        self._app, self._token, self._max_upload = app, token, max_upload
        self._names = {name.lower() for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            limit = self._max_upload if scope["path"] in _UPLOAD_PATHS else MAX_BODY
            app = self._refusal(HTTPConnection(scope), limit) or RequestBodyLimitMiddleware(
                app, limit
            )
        await app(scope, receive, send)

    def _refusal(self, request: HTTPConnection, limit: int) -> JSONResponse | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._is_ours(host):
            return _refuse(400, "The Host header does not name this server. See --allow-host.")
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return _refuse(403, "Requests from pages of other sites are refused.")
        path = request.scope["path"]
        if not (path in _PUBLIC or path.startswith("/page/") or self._is_authorised(request)):
            why = "This server needs its token: Authorization: Bearer TOKEN."
            return _refuse(401, why, {"WWW-Authenticate": "Bearer"})
        if int(request.headers.get("content-length", 0)) > limit:
            return _refuse(413, f"The request is larger than {limit / 1e6:g} MB.")
        return None

    def _is_ours(self, header: str) -> bool:
        """Another site can point its own name at this server, but it cannot be a bare address."""
        try:
            host = urlsplit(f"//{header}").hostname or ""
            return (
                is_loopback(host) or host in self._names or bool(ip_address(host) and self._token)
            )
        except ValueError:
            return False

    def _is_authorised(self, request: HTTPConnection) -> bool:
        if not self._token:
            return True
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        expected = self._token
        if scheme.lower() != "bearer":
            given, expected = request.cookies.get(COOKIE, ""), cookie_for(self._token)
        return hmac.compare_digest(given.strip().encode(), expected.encode())


def _refuse(status: int, why: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": why}, status, headers)
