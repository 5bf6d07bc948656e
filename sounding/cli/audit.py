"""`sounding audit`, `export`, `import` and `delete`."""

import argparse
import json
import re
import sys
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from sounding.domain.errors import InputError, SoundingError

T = TypeVar("T")

_MOST_FAULTS = 40


def add_parser(commands: Any) -> None:
    audit = commands.add_parser("audit", help="show what a run decided, found and spent")
    audit.add_argument("run_id", metavar="RUN_ID")
    part = audit.add_mutually_exclusive_group()
    part.add_argument("--why", metavar="CLAIM_ID", help="trace one claim back to the plan")
    part.add_argument("--call", metavar="KEY", help="show a call's prompts as sent, and replies")
    audit.add_argument("--verify", action="store_true", help="recheck every hash and span")
    audit.add_argument("--json", action="store_true", help="print one JSON object")
    audit.set_defaults(run=_audit)
    export = commands.add_parser("export", help="write a run to one file")
    export.add_argument("run_id", metavar="RUN_ID")
    export.add_argument("file", metavar="FILE", type=Path)
    export.set_defaults(run=_export)
    import_ = commands.add_parser("import", help="verify and store an exported run")
    import_.add_argument("file", metavar="FILE", type=Path)
    import_.set_defaults(run=_import)
    delete = commands.add_parser("delete", help="remove a stored run")
    delete.add_argument("run_id", metavar="RUN_ID")
    delete.set_defaults(run=_delete)


def _audit(args: argparse.Namespace) -> int:
    from sounding.api import audit
    from sounding.api.audit import text
    from sounding.api.audit.record import readable

    data: dict[str, Any] = {}
    lines: list[tuple[int, str]] = []
    verified = _with_storage(audit.verify, args.run_id) if args.verify else None
    with readable(args.run_id):
        if args.why is not None and (not verified or verified.intact):
            data = _with_storage(audit.why, args.run_id, args.why.strip())
            lines += text.trail_lines(data)
        elif args.call is not None and (not verified or verified.intact):
            data = _with_storage(audit.transcripts, args.run_id, args.call.strip())
            lines += text.transcript_lines(data)
        elif not verified:
            data = _with_storage(audit.audit, args.run_id)
            lines += text.account_lines(data)
    if verified:
        data |= {"run_id": verified.run_id, "intact": verified.intact, "faults": verified.faults}
        data["checked"] = verified.model_dump(include={"payloads", "calls", "evidence"})
        lines += _verdict(args.run_id, verified)
    _show_json(data) if args.json else _show(lines)
    return 1 if verified and not verified.intact else 0


def _verdict(run_id: str, verified: Any) -> Iterable[tuple[int, str]]:
    if verified.intact:
        counts = f"{verified.payloads} payloads, {verified.calls} calls, {verified.evidence} spans"
        yield 0, f"Run {run_id} is intact. Checked: {counts}."
        return
    yield 0, f"Run {run_id} was altered:"
    yield from ((1, fault) for fault in verified.faults[:_MOST_FAULTS])
    if (more := len(verified.faults) - _MOST_FAULTS) > 0:
        yield 1, f"and {more} more, which --json lists"


def _export(args: argparse.Namespace) -> int:
    from sounding.api.archive import export_run

    _with_storage(export_run, args.run_id, args.file.expanduser())
    _show([(0, str(args.file))])
    print("It holds the whole text of every source that the run read.", file=sys.stderr)
    return 0


def _import(args: argparse.Namespace) -> int:
    from sounding.api.archive import import_run

    run = _with_storage(import_run, args.file.expanduser())
    print(run.id)
    print(f"Verified and imported. See: sounding audit {run.id}", file=sys.stderr)
    return 0


def _delete(args: argparse.Namespace) -> int:
    from sounding.api import stored

    _with_storage(stored.remove, args.run_id)
    print(f"Deleted run {args.run_id}.", file=sys.stderr)
    return 0


def _with_storage(work: Callable[..., Awaitable[T]], *arguments: object) -> T:
    """An error may quote a record, so it is made printable like any other output."""
    import asyncio

    from sounding.api import stored
    from sounding.cli.progress import printable

    async def run() -> T:
        async with stored.opened() as storage:
            return await work(storage, *arguments)

    try:
        return asyncio.run(run())
    except SoundingError as error:
        kind = InputError if isinstance(error, InputError) else SoundingError
        raise kind(printable(error)) from None


def _show(lines: Iterable[tuple[int, str]]) -> None:
    from sounding.cli.progress import printable

    for depth, line in lines:
        print("  " * depth + printable(line))


def _show_json(data: object) -> None:
    text = json.dumps(data, ensure_ascii=False, indent=2)
    print(re.sub(r"[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", text))
