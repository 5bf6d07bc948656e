"""The measurements as Markdown."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from benchmarks.speed.peers import VERSIONS
from benchmarks.speed.race import EXHAUSTIVE, OURS, Lap
from benchmarks.speed.storage import Size

_NAMES = {OURS: "Sounding", EXHAUSTIVE: "Sounding, every search allowed"}
_NAMES |= {name: f"{name} {version}" for name, version in VERSIONS.items()}


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _mb(size: int) -> str:
    return f"{size / 1e6:.0f} MB"


def agents(laps: Mapping[str, Lap]) -> str:
    rows: dict[str, Callable[[Lap], object]] = {
        "Pages read; words in the report": lambda x: f"{x.pages}; {x.words:,}",
        "Model calls": lambda x: x.calls,
        "Input tokens": lambda x: f"{x.input_tokens:,}",
        "Output tokens": lambda x: f"{x.output_tokens:,}",
        "Tokens embedded": lambda x: f"{x.embedded_tokens:,}",
        "Wall time": lambda x: f"{x.process.seconds:.1f} s",
        "Fastest and slowest run": lambda x: "{:.1f} to {:.1f} s".format(*x.spread),
        "Start-up": lambda x: f"{x.start_up:.1f} s",
        "Critical path": lambda x: f"{x.path:.1f} s",
        "Peak memory, main process": lambda x: _mb(x.process.main_bytes),
        "Peak memory, workers": lambda x: _mb(x.process.worker_bytes),
        "Peak memory, all processes": lambda x: _mb(x.process.total_bytes),
    }
    cells = ([name, *map(cell, laps.values())] for name, cell in rows.items())
    return _table(["", *(_NAMES[name] for name in laps)], cells)


def growth(sizes: Sequence[Size]) -> str:
    header = ["Iterations", "Units", "Pieces of evidence", "Checkpoints", "per iteration"]
    rows = (
        [
            *(s.iterations, s.units, f"{s.evidence:,}"),
            f"{s.checkpoint_bytes / 1e6:.1f} MB",
            f"{s.checkpoint_bytes / s.iterations / 1e3:.0f} kB",
            f"{s.store_bytes / 1e6:.1f} MB",
            f"{s.store_bytes / s.evidence / 1e3:.1f} kB",
        ]
        for s in sizes
    )
    return _table([*header, "Store", "per piece"], rows)


def targets(laps: Mapping[str, Lap], help_seconds: float, sizes: Sequence[Size]) -> str:
    ours, peer = laps.get(OURS), laps.get("open-deep-research")
    rows: list[tuple[str, float, float, str]] = []
    if ours and peer:
        share = ours.input_tokens / peer.input_tokens
        rows.append(("Input tokens, of open-deep-research's", share, 0.25, "{:.1%}"))
    if ours:
        run = ours.process
        working = (run.seconds - ours.start_up) / ours.path
        rows += [
            ("Wall time over critical path", run.seconds / ours.path, 1.15, "{:.2f}"),
            ("The same without start-up", working, 1.15, "{:.2f}"),
            ("Peak memory, main process", run.main_bytes / 1e6, 250, "{:.0f} MB"),
            ("Peak memory, with reader workers", run.total_bytes / 1e6, 250, "{:.0f} MB"),
        ]
    rows.append(("`sounding --help`", help_seconds, 0.3, "{:.2f} s"))
    if sizes:
        name = f"Checkpoints with {sizes[-1].evidence:,} pieces of evidence"
        rows.append((name, sizes[-1].checkpoint_bytes / 1e6, 25, "{:.1f} MB"))
    cells = (
        [name, form.format(value), form.format(limit), "met" if value <= limit else "**missed**"]
        for name, value, limit, form in rows
    )
    return _table(["", "Measured", "Target, at most", ""], cells)
