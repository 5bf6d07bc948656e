"""Time and memory of the index on a folder, and on several copies of it.

python -m benchmarks.indexing DATA/peps [--copies 10]
"""

import argparse
import os
import resource
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from sounding.tools.index import Index

QUERIES = (
    "why was the global interpreter lock made optional",
    "How did the syntax for type annotations change, and which alternatives were rejected?",
    "wheel metadata and build backends",
    "the",
    "pattern matching versus a switch statement: arguments about readability and performance",
)


def measure(folder: Path, copies: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SOUNDING_HOME"] = str(Path(scratch, "home"))
        docs = Path(scratch, "docs")
        for copy in range(copies):
            shutil.copytree(folder, docs / str(copy))
        started, used = time.perf_counter(), time.process_time()
        count = Index([docs]).update().documents
        indexed, cpu = time.perf_counter(), time.process_time() - used
        index = Index([docs])
        index.update()
        ready = time.perf_counter()
        waits = []
        for query in QUERIES * 4:
            asked = time.perf_counter()
            index.search(query, 10)
            waits.append((time.perf_counter() - asked) * 1000)
        next(path for path in docs.rglob("*") if path.is_file()).unlink()
        asked = time.perf_counter()
        index.update()
        removal = time.perf_counter() - asked
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "documents": count,
        "index s": indexed - started,
        "index CPU s": cpu,
        "unchanged s": ready - indexed,
        "one removed s": removal,
        "median query ms": median(waits),
        "slowest query ms": max(waits),
        "peak MB": peak / (1e6 if sys.platform == "darwin" else 1e3),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--copies", type=int, default=10)
    arguments = parser.parse_args()
    results = []
    for copies in (1, arguments.copies):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            results.append(fresh.submit(measure, arguments.folder, copies).result())
        print(", ".join(f"{name} {value:.4g}" for name, value in results[-1].items()), flush=True)
    one, many = results
    targets = {
        "indexed in under 15 s": one["index s"] < 15,
        "unchanged in under 1 s": one["unchanged s"] < 1,
        "a query in under 50 ms": one["slowest query ms"] < 50,
        "time grows with size": many["index s"] <= 1.2 * arguments.copies * one["index s"],
        "under 1 GB": many["peak MB"] < 1000,
    }
    for name, is_met in targets.items():
        print(f"{name}: {'met' if is_met else 'MISSED'}")
    return int(not all(targets.values()))


if __name__ == "__main__":
    sys.exit(main())
