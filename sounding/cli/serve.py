"""`sounding serve` and `sounding mcp`."""

import argparse
import os
import socket
import sys
from contextlib import redirect_stdout
from importlib.util import find_spec
from typing import TYPE_CHECKING

from sounding.cli.research import Commands, add_settings, settings_of
from sounding.domain.errors import InputError

if TYPE_CHECKING:
    from sounding.server.service import RunService

_SHORTEST_TOKEN = 16
_ABOUT = "The settings are each run's defaults. A request can narrow them, and never widen them."


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("serve", help="serve the web page and the API", description=_ABOUT)
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="any but loopback needs SOUNDING_TOKEN")
    add("--port", metavar="N", type=_count, default=8000, help="default: 8000")
    add("--allow-host", metavar="NAME", action="append", default=[], help="a name of this server")
    add("--max-upload", metavar="MB", type=_positive, default=100, help="per run; default: 100")
    _add_shared(parser)
    parser.set_defaults(run=_serve)

    parser = commands.add_parser("mcp", help="serve MCP tools on stdio", description=_ABOUT)
    _add_shared(parser)
    parser.set_defaults(run=_mcp)


def _add_shared(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--max-runs", metavar="N", type=_positive, default=4, help="runs at work; default: 4")
    add("--max-queue", metavar="N", type=_count, default=64, help="runs waiting; default: 64")
    add_settings(parser)


def _count(text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} up")
    return int(text)


def _positive(text: str) -> int:
    return _count(text, 1)


def _serve(args: argparse.Namespace) -> int:
    _require("server", "fastapi", "langserve", "python_multipart", "sse_starlette", "uvicorn")
    import uvicorn

    from sounding.server.app import create_app
    from sounding.server.guard import is_loopback
    from sounding.storage.database import open_storage

    token = os.environ.get("SOUNDING_TOKEN", "").strip()
    is_local = all(map(is_loopback, [args.host, *args.allow_host]))
    if not is_local and len(token) < _SHORTEST_TOKEN:
        raise InputError(
            f"Serving beyond loopback needs a token. Set SOUNDING_TOKEN to a secret of at least "
            f"{_SHORTEST_TOKEN} characters."
        )
    if not token.isascii():
        raise InputError("SOUNDING_TOKEN travels in a header, so it must be ASCII.")
    names, max_upload = [args.host, *args.allow_host], args.max_upload * 1_000_000
    app = create_app(_service(args), token=token, names=names, max_upload=max_upload)
    open_storage().close()  # a fault here is one line; inside the server it is a traceback
    with _listen(args.host, args.port) as listener:
        host = f"[{args.host}]" if ":" in args.host else args.host
        print(f"Sounding is at http://{host}:{listener.getsockname()[1]}/", file=sys.stderr)
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])
    return 0


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        cause = os.strerror(error.errno) if type(error) is OSError and error.errno else error
        raise InputError(f"Cannot listen on {host}:{port}: {cause}. See --port.") from None


def _mcp(args: argparse.Namespace) -> int:
    _require("mcp", "mcp")
    from sounding.server.mcp import create_server

    # The SDK closes the stdout that it is given.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as own, redirect_stdout(own):
        create_server(_service(args)).run("stdio")
    return 0


def _service(args: argparse.Namespace) -> "RunService":
    from sounding.server.permissions import Permissions
    from sounding.server.service import RunService

    return RunService(Permissions(settings_of(args)), running=args.max_runs, waiting=args.max_queue)


def _require(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(
            f'This needs the {extra} extra. In Sounding\'s folder, run: pip install ".[{extra}]"'
        )
