"""Seeing a run through at the terminal: progress, questions, Ctrl-C and the exit code."""

import argparse
import asyncio
import os
import signal
import sys
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any, NoReturn

from sounding import publish
from sounding.api.running import Result, aresume
from sounding.cli.asking import answer_to
from sounding.cli.progress import Display, printable
from sounding.domain.errors import SoundingError
from sounding.home import reports_folder

EXIT_CODES = {"complete": 0, "failed": 1, "partial": 3, "no_evidence": 4}


def can_ask(args: argparse.Namespace) -> bool:
    return not args.yes and bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()


def conduct(args: argparse.Namespace, begin: Callable[..., Coroutine[Any, Any, Result]]) -> int:
    display = Display()

    def stop(number: int, _: object) -> NoReturn:
        """Everything finished is already stored, so there is nothing to wait for."""
        display.close()
        if display.run_id:
            os.write(2, f"\nStopped. To go on: sounding resume {display.run_id}\n".encode())
        os._exit(128 + number)

    def run(work: Coroutine[Any, Any, Result]) -> Result:
        try:
            return asyncio.run(work)
        except SoundingError:
            raise
        except Exception as error:
            if os.environ.get("SOUNDING_DEBUG") or not display.run_id:
                raise
            raise SoundingError(
                f"Unexpected {type(error).__name__}: {error}. SOUNDING_DEBUG=1 shows where. "
                f"To go on: sounding resume {display.run_id}"
            ) from error
        finally:
            display.close()

    export = publish.ExportOptions(
        template=args.template, citation_style=args.citation_style, appendix=args.appendix
    )
    given = {"export": export} if export != publish.ExportOptions() else {}
    earlier = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        result = run(begin(out=args.out, formats=args.format, on_progress=display.show, **given))
        while result.status == "needs_input":
            display.run_id = result.run_id
            answer = answer_to(result.request) if can_ask(args) else ""
            result = run(aresume(result.run_id, answer, out=args.out, on_progress=display.show))
    except EOFError:
        advice = f"To go on: sounding resume {display.run_id}"
        raise SoundingError(f"No answer was given. {advice}") from None
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
    if result.report and not result.files:
        files = publish.write(result.report, reports_folder(result.run_id), args.format, export)
        result = replace(result, files=files)
    return deliver(result)


def deliver(result: Result) -> int:
    if not result.report:
        print(f"sounding: {printable(result.error)}", file=sys.stderr)
        return EXIT_CODES["failed"]
    print(result.markdown, end="", flush=True)
    usage = result.report.usage
    cost = f", ${usage.cost:.2f}" if usage.cost else ""
    lines = [
        f"\nRun {result.run_id}: {result.status}. {usage.calls} model calls, "
        f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out, "
        f"{usage.searches} searches{cost}.",
        *(f"  {file}" for file in result.files),
    ]
    if result.status == "partial" and not result.notice:
        lines.append(f"To retry what was cut short: sounding resume {result.run_id}")
    print("\n".join(lines), file=sys.stderr)
    return EXIT_CODES[result.status]
