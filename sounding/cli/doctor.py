"""`sounding doctor`."""

import argparse

from sounding.cli.research import Commands, add_settings, settings_of


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser(
        "doctor",
        help="try the model and sources, and say what to fix",
        description="Give it the flags that you would give to research. It makes a call or two "
        "to each model and one search of each source.",
    )
    add_settings(parser)
    parser.set_defaults(run=_doctor)


def _doctor(args: argparse.Namespace) -> int:
    import asyncio

    from sounding.cli.checkups import examine

    return 0 if asyncio.run(examine(settings_of(args))) else 1
