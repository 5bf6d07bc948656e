"""The HTTP application: LangServe at /research, the runs at /runs and the web page at /."""

import json
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from langsmith import tracing_context
from pydantic import ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from sounding import publish
from sounding.domain.errors import InputError, SoundingError
from sounding.server import routes, runnable
from sounding.server.errors import RefusedError
from sounding.server.guard import COOKIE, Guard, cookie_for
from sounding.server.service import RunService

_PAGE = Path(__file__).parent / "page"
_POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)


def create_app(
    service: RunService,
    *,
    token: str = "",
    names: Collection[str] = (),
    max_upload: int = 100_000_000,
) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with service.opened("http"):
            await service.recover()
            yield

    # FastAPI's own pages for the schema load their scripts from another site.
    app = FastAPI(
        title="Sounding",
        version=version("sounding"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
    )
    app.state.service = service
    app.add_middleware(_Untraced)
    app.add_middleware(Guard, token=token, names=names, max_upload=max_upload)
    for kind in (SoundingError, RequestValidationError, ValidationError):
        app.add_exception_handler(kind, _explained)
    for unreadable in (UnicodeError, RecursionError):
        app.add_exception_handler(unreadable, _explained)
    app.include_router(routes.router)
    runnable.mount(app, service)
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html", headers={"Content-Security-Policy": _POLICY})

    @app.get("/health")
    async def health() -> dict[str, bool]:
        return {"ok": True}

    @app.get("/server")
    def offer() -> dict[str, Any]:
        """What this server lets a run use."""
        defaults = service.permissions.defaults
        return {
            "model": Path(defaults.model or "").name,
            "profile": defaults.profile,
            "folders": [folder.name for folder in service.permissions.folders],
            "web": defaults.uses_web,
            "depth": defaults.depth,
            "depths": service.permissions.depths,
            "files": {name: file for name, file in publish.FILE_NAMES.items() if _can_make(name)},
            "max_upload": max_upload,
        }

    @app.post("/login", status_code=204)
    async def login(request: Request, response: Response) -> None:
        """Exchange the bearer token for a cookie, which frames and downloads can carry."""
        secure = request.url.scheme == "https"
        value = cookie_for(token)
        response.set_cookie(COOKIE, value, httponly=True, samesite="strict", secure=secure)

    return app


class _Untraced:
    """A run is one trace of its own. The request that waits for it is none."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with tracing_context(enabled=False):
            await self._app(scope, receive, send)


def _can_make(format_: str) -> bool:
    try:
        publish.require([format_])
    except InputError:
        return False
    return True


async def _explained(_: Request, error: Exception) -> Response:
    """One sentence in `detail`, without the values that were sent."""
    status, detail = 422, str(error)
    if isinstance(error, RequestValidationError | ValidationError):
        detail = "; ".join(map(_fault, error.errors()[:5]))
    elif isinstance(error, RefusedError):
        status = error.status
    elif not isinstance(error, SoundingError):
        status, detail = 400, "The body is not UTF-8 JSON, or is nested too deeply."
    elif not isinstance(error, InputError):
        status = 500
    headers = {"Retry-After": "30"} if status == 429 else None
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")


def _fault(fault: Any) -> str:
    if isinstance(fault, str):
        return fault
    place, message = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else str(message)
