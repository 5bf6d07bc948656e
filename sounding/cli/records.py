"""`sounding runs`: the stored runs."""

import argparse
import json
from typing import Any


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("runs", help="list the stored runs")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each run")
    parser.set_defaults(run=_runs)


def _runs(args: argparse.Namespace) -> int:
    import asyncio
    import sys

    from sounding.api import stored
    from sounding.cli.progress import printable

    async def listing() -> list[stored.Listing]:
        async with stored.opened() as storage:
            return await stored.listing(storage)

    entries = asyncio.run(listing())
    width = max((len(entry.run.id) for entry in entries), default=0)
    for entry in entries:
        run = entry.run
        if args.json:
            row = {"run_id": run.id, "status": entry.status, "started": run.started}
            print(json.dumps({**row, "question": run.question}, ensure_ascii=False))
        else:
            started = run.started[:16].replace("T", " ")
            asked = f"(after {run.parent}) {run.follow_up}" if run.follow_up else run.question
            print(f"{run.id:{width}}  {entry.status:11}  {started}  {printable(asked)[:80]}")
    if not entries:
        print("No runs are stored yet.", file=sys.stderr)
    return 0
