"""How many files that are easy to misread come out right, against the folder's cases.jsonl.

python -m benchmarks.misreads DATA/misreads
"""

import argparse
import sys
from pathlib import Path
from typing import Any

from benchmarks.retrieval import rows
from sounding.domain.errors import UnreadableError
from sounding.tools.reading import read_file

TARGET = 0.9


def find_faults(folder: Path, case: dict[str, Any]) -> list[str]:
    """What the text lacks or should lack. Snippets are compared exactly, spaces included."""
    try:
        text = read_file(folder / case["file"]).text
    except UnreadableError as error:
        return [error.cause]
    return [
        *(f"lacks {each!r}" for each in case["must_contain"] if each not in text),
        *(f"holds {each!r}" for each in case["must_not_contain"] if each in text),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds cases.jsonl and its files")
    folder = parser.parse_args().folder
    faults = {case["file"]: find_faults(folder, case) for case in rows(folder / "cases.jsonl")}
    for name, found in faults.items():
        if found:
            print(f"  {name}: {'; '.join(found)}")
    right = sum(not found for found in faults.values())
    print(f"read right: {right} of {len(faults)} ({right / len(faults):.0%})")
    return int(right < TARGET * len(faults))


if __name__ == "__main__":
    sys.exit(main())
