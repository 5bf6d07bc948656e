"""The `sounding` command. Each subcommand imports what it needs only when it runs."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from sounding.cli import (
    audit,
    check,
    doctor,
    documents,
    evaluation,
    process,
    records,
    research,
    serve,
)
from sounding.cli.dotenv import load_dotenv
from sounding.domain.errors import InputError, SoundingError

INTERRUPTED = 130


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="sounding", description="Deep research that traces every sentence to a passage."
    )
    commands = root.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (research, records, audit, check, documents, serve, doctor, evaluation):
        module.add_parser(commands)
    return root


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        process.leave_ascii_locale()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        load_dotenv()
        args = parser().parse_args(argv)
        if argv is None:
            process.tune()
        code = int(args.run(args))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (SoundingError, OSError) as error:
        from sounding.cli.progress import printable

        print(f"sounding: {printable(error)}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return code
