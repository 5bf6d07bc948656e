"""Auditing a stored run: what it did, why a claim is there, and whether the record is intact."""

import asyncio
from typing import Any

from sounding.api import stored
from sounding.api.audit.account import account_of
from sounding.api.audit.calls import transcripts_of
from sounding.api.audit.integrity import Verification, verification_of
from sounding.api.audit.record import MALFORMED, RunRecord, read, readable
from sounding.api.audit.trail import trail_of
from sounding.domain.errors import InputError, SoundingError
from sounding.storage.database import Storage

__all__ = ["RunRecord", "Verification", "audit", "read", "transcripts", "verify", "why"]


async def audit(storage: Storage, run_id: str) -> dict[str, Any]:
    """Everything that a run decided, found and spent so far, as JSON-shaped data."""
    with readable(run_id):
        record = await read(storage, run_id)
        status = await stored.status_of(storage, record.run)
        return await asyncio.to_thread(account_of, record, status)


async def why(storage: Storage, run_id: str, claim_id: str) -> dict[str, Any]:
    """The way from a claim back to the plan. Raises InputError for an unknown claim."""
    with readable(run_id):
        return await asyncio.to_thread(trail_of, await read(storage, run_id), claim_id)


async def transcripts(storage: Storage, run_id: str, call: str) -> dict[str, Any]:
    """The prompts as sent and the raw replies of the calls that a key or a path names."""
    with readable(run_id):
        return transcripts_of(await read(storage, run_id), call)


async def verify(storage: Storage, run_id: str) -> Verification:
    """Recheck every hash and span. A record too damaged to open is a fault like any other."""
    try:
        record = await read(storage, run_id)
    except InputError:
        raise
    except SoundingError as error:
        return Verification(run_id=run_id, faults=(str(error),))
    except MALFORMED:
        return Verification(run_id=run_id, faults=("the run's header cannot be decoded",))
    return await asyncio.to_thread(verification_of, record)
