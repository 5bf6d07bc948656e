"""Bearer tokens for Aegra, from SOUNDING_TOKENS: comma-separated NAME:TOKEN pairs.

Without the variable, every request is refused.
"""

import os
import secrets

from langgraph_sdk import Auth

SHORTEST_TOKEN = 16

auth = Auth()


@auth.authenticate
async def authenticate(headers: dict[str, str]) -> dict[str, str]:
    given = headers.get("authorization", "").encode()
    for pair in os.environ.get("SOUNDING_TOKENS", "").split(","):
        name, _, token = pair.strip().partition(":")
        is_usable = name and len(token) >= SHORTEST_TOKEN
        if is_usable and secrets.compare_digest(given, f"Bearer {token}".encode()):
            return {"identity": name}
    raise Auth.exceptions.HTTPException(status_code=401, detail="A valid bearer token is needed.")
