"""Safe defaults for the graph on a server, whose clients are not the machine's owner."""

import os
import sys
from importlib import import_module

from sounding.domain.errors import SoundingError


def is_local_server() -> bool:
    return os.environ.get("LANGSMITH_LANGGRAPH_API_VARIANT") == "local_dev"


def secure_deployment() -> None:
    """Fail closed, unless the server is `langgraph dev` on the user's own machine."""
    if is_local_server():
        return
    if not os.environ.get("SOUNDING_DOCS_ROOT", "").strip(f" {os.pathsep}"):
        os.environ["SOUNDING_DOCS_ROOT"] = os.devnull  # confined, to no folder at all
    if "aegra_api" in sys.modules:
        require_aegra_authentication()


def require_aegra_authentication() -> None:
    """Aegra serves everyone if its auth file is missing or fails to load."""
    auth = import_module("aegra_api.core.auth_middleware").get_auth_backend().auth_instance
    if not getattr(auth, "_authenticate_handler", None):
        raise SoundingError(
            "Aegra has loaded no authentication. Point AEGRA_CONFIG at deploy/aegra.json, "
            "and look in the log for why its auth file did not load."
        )
