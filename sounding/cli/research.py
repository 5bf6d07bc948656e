"""`sounding research`, `resume`, `follow-up`, `revise` and `replay`."""

import argparse
from contextlib import closing
from pathlib import Path
from typing import Any

from sounding.domain.errors import InputError, UnreadableError

Commands = Any

_MOST_INSTRUCTION_BYTES = 200_000
"""Enough for Settings to refuse a file that is too long, whatever its encoding."""


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("research", help="research a question and write a cited report")
    parser.add_argument("question", metavar="QUESTION")
    add_settings(parser)
    add_style(parser)
    parser.add_argument("--run-id", metavar="ID", help="name the run")
    add_delivery(parser)
    parser.set_defaults(run=_research)

    parser = commands.add_parser("resume", help="finish a run, or retry the parts that it lost")
    parser.add_argument("run_id", metavar="RUN_ID")
    add_spending(parser)
    add_delivery(parser)
    parser.set_defaults(run=_resume)

    parser = commands.add_parser("follow-up", help="ask more of a finished run")
    parser.add_argument("parent", metavar="RUN_ID")
    parser.add_argument("question", metavar="QUESTION")
    add_settings(parser)
    add_style(parser)
    parser.add_argument("--run-id", metavar="ID", help="name the new run")
    add_delivery(parser)
    parser.set_defaults(run=_follow_up)

    parser = commands.add_parser("revise", help="shorten, reword, translate or correct a report")
    parser.add_argument("parent", metavar="RUN_ID")
    parser.add_argument("instruction", metavar="INSTRUCTION")
    add_settings(parser)
    add_style(parser)
    parser.add_argument("--run-id", metavar="ID", help="name the new run")
    add_delivery(parser)
    parser.set_defaults(run=_revise)

    parser = commands.add_parser("replay", help="make a report again from its record, offline")
    parser.add_argument("run_id", metavar="RUN_ID")
    parser.add_argument("--out", metavar="DIR", required=True, help="where the files go")
    parser.set_defaults(run=_replay)


def add_settings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("sources").add_argument
    add("--docs", metavar="PATH", action="append", help="a file or folder; may be repeated")
    add("--web", action=argparse.BooleanOptionalAction, help="default: on, unless --docs is given")
    add("--allow", metavar="SOURCE", action="append", help="use only this domain, URL or title")
    add("--exclude", metavar="SOURCE", action="append", help="never use this domain, URL or title")
    add("--since", metavar="DATE", help="use nothing published before this date")
    add("--until", metavar="DATE", help="use nothing published after this date")
    add("--mcp", metavar="FILE", dest="mcp_file", help="a JSON file of MCP servers to search")
    add("--dense", action="store_true", default=None, help="fuse dense retrieval with BM25")
    add("--rerank", action="store_true", default=None, help="rerank passages with a local model")
    add = parser.add_argument_group("effort").add_argument
    add("--depth", choices=("quick", "standard", "deep"), help="default: standard")
    add("--limit", metavar="NAME=N", action="append", type=_pair, help="override one ceiling")
    add("--profile", choices=("strong", "cautious"), help="what the model is trusted with")
    add("--ablate", metavar="LIST", type=_commas, help="parts to switch off, for experiments")
    add_spending(parser)


def add_style(parser: argparse.ArgumentParser) -> None:
    """Their own destinations, since `eval --words` and `dataset --language` mean other things."""
    add = parser.add_argument_group("the report").add_argument
    add("--instructions", metavar="TEXT", help="house style and standing orders, or @FILE")
    add("--language", metavar="CODE", dest="report_language", help="default: the question's")
    add("--words", metavar="N", dest="report_words", type=int, help="the length to aim for")


def add_spending(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("models and budget").add_argument
    add("--model", metavar="NAME", help="NAME, PROVIDER:NAME, `local`, or a GGUF file")
    add("--role-model", metavar="ROLE=NAME", action="append", type=_pair, help="for one role")
    add("--context-window", metavar="N", type=int, help="the model's window in tokens")
    add("--reasoning-effort", metavar="LEVEL", type=str.lower, help="none, low, medium, high…")
    add("--concurrency", metavar="N", type=int, help="model calls in flight; default: 8")
    add("--call-timeout", metavar="SECONDS", type=float, help="for one reply; default: 600")
    add("--max-tokens", metavar="N", type=int)
    add("--max-cost", metavar="USD", type=float)
    add("--max-minutes", metavar="N", type=float)
    add("--max-searches", metavar="N", type=int)
    add("--price", metavar="IN,OUT", type=_commas, help="US dollars per million tokens")


def add_delivery(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", metavar="DIR", help="where the files go; default: in Sounding's home")
    formats = "md,html,pdf,docx,bib,csl"
    add("--format", metavar="LIST", type=_commas, action="extend", default=[], help=formats)
    add("--template", metavar="FILE", default="", help="a Word template for report.docx")
    add("--citation-style", metavar="STYLE", default="", help="for PDF and DOCX: apa, a .csl file…")
    add("--appendix", action="store_true", help="print the calculations in PDF and DOCX")
    add("--yes", action="store_true", help="never ask; assumptions are stated in the report")


def settings_of(args: argparse.Namespace) -> dict[str, Any]:
    """The settings that were given as flags."""
    from sounding.domain.settings import Settings

    values = {name: getattr(args, name, None) for name in Settings.model_fields}
    values["limits"] = dict(getattr(args, "limit", None) or []) or None
    values["models"] = dict(getattr(args, "role_model", None) or []) or None
    values |= {name: getattr(args, f"report_{name}", None) for name in ("language", "words")}
    if (given := values["instructions"] or "").startswith("@"):
        values["instructions"] = _read_instructions(Path(given[1:]).expanduser())
    return {name: value for name, value in values.items() if value is not None}


def _read_instructions(file: Path) -> str:
    from sounding.tools.reading.decoding import decode

    try:
        with file.open("rb") as stream:
            return (
                decode(stream.read(_MOST_INSTRUCTION_BYTES), str(file))
                .replace("\r\n", "\n")
                .strip()
            )
    except UnreadableError as error:
        raise InputError(f"Cannot read the instructions in {file}: {error.cause}.") from None
    except OSError as error:
        raise InputError(f"Cannot read the instructions in {file}: {error.strerror}.") from None


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name.strip().replace("-", "_"), value.strip()


def _commas(text: str) -> list[str]:
    return [part.strip().lower() for part in text.split(",") if part.strip()]


def _research(args: argparse.Namespace) -> int:
    from sounding.api.running import aresearch
    from sounding.cli.interactive import can_ask, conduct

    options = {**settings_of(args), "run_id": args.run_id, "interactive": can_ask(args)}
    return conduct(args, lambda **more: aresearch(args.question, **options, **more))


def _resume(args: argparse.Namespace) -> int:
    from sounding.api.running import aresume
    from sounding.cli.interactive import conduct

    return conduct(args, lambda **more: aresume(args.run_id, **settings_of(args), **more))


def _follow_up(args: argparse.Namespace) -> int:
    from sounding.api.following import afollow_up
    from sounding.cli.interactive import can_ask, conduct

    options = {**settings_of(args), "new_run_id": args.run_id, "interactive": can_ask(args)}
    return conduct(args, lambda **more: afollow_up(args.parent, args.question, **options, **more))


def _revise(args: argparse.Namespace) -> int:
    from sounding.api.following import arevise
    from sounding.cli.interactive import conduct

    options = {**settings_of(args), "new_run_id": args.run_id}
    return conduct(args, lambda **more: arevise(args.parent, args.instruction, **options, **more))


def _replay(args: argparse.Namespace) -> int:
    import asyncio

    from sounding.api.running import areplay
    from sounding.cli.interactive import deliver
    from sounding.cli.progress import Display

    with closing(Display()) as display:
        result = asyncio.run(areplay(args.run_id, out=args.out, on_progress=display.show))
    return deliver(result)
