"""Sounding's tokens, time, memory and checkpoints, beside two peers. The model is scripted.

python -m benchmarks.speed [--peers DIR] [--only PART ...] [--runs N] [--trace]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.speed import peers, process, race, storage, tables

_PARTS = (*race.AGENTS, "checkpoints")
_ISOLATED = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "sh")
"""Runs a command in a network namespace that has only loopback."""


def help_seconds() -> float:
    with tempfile.TemporaryDirectory() as name:
        env = race.sounding_env(folder := Path(name))
        return median(
            process.run([*race.SOUNDING, "--help"], env, folder).seconds for _ in range(9)
        )


def measure(args: argparse.Namespace) -> None:
    began, count = time.monotonic(), peers.token_counter(args.peers)
    runs: dict[str, list[race.Lap]] = {each: [] for each in race.AGENTS if each in args.only}
    for agent in [*runs] * args.runs:  # in turn, so that a slow spell of the machine hits all
        print(f"Running {agent}", file=sys.stderr)
        runs[agent].append(race.lap(agent, args.manual, args.peers, count))
        if args.trace:
            print(runs[agent][-1].trace, file=sys.stderr)
    laps = {agent: race.typical(each) for agent, each in runs.items()}
    sizes = []
    for iterations, units in storage.SIZES if "checkpoints" in args.only else ():
        print(f"Running a deep run of {iterations} iterations", file=sys.stderr)
        sizes.append(storage.measure(args.manual, iterations, units, count))
    shown = [
        tables.targets(laps, help_seconds(), sizes),
        laps and tables.agents(laps),
        sizes and tables.growth(sizes),
    ]
    print(*filter(None, shown), sep="\n\n")
    print(f"Measured in {time.monotonic() - began:.0f} s", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("--peers", type=Path, default=peers.FOLDER, help="their folder")
    add("--manual", type=Path, default=Path("/usr/share/doc/python3/html"), help="Python's manual")
    add("--only", nargs="+", choices=_PARTS, default=_PARTS)
    add("--runs", type=int, choices=(1, 3, 5, 7, 9), default=5, help="of each agent; default: 5")
    add("--trace", action="store_true", help="show each run call by call, and tokens by job")
    add("--isolated", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    args.peers, args.manual = args.peers.absolute(), args.manual.absolute()
    if not (args.manual / "library").is_dir():
        parser.error(f"{args.manual} does not hold Python's manual. Install Debian's python3-doc.")
    if args.isolated:
        measure(args)
        return
    peers.install(args.peers)
    again = [sys.executable, "-m", "benchmarks.speed", *sys.argv[1:], "--isolated"]
    sys.exit(subprocess.run([*_ISOLATED, *again], check=False).returncode)


if __name__ == "__main__":
    main()
