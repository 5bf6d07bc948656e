"""Memory, storage and time of a quick run that makes one sum over a generated CSV file.

python -m benchmarks.calculation [--rows 180000 2000000]

The model is scripted, so this measures Sounding's own work. Linux only.
"""

import argparse
import csv
import random
import sys
import tempfile
from pathlib import Path

from benchmarks import process
from tests.scripted import Call, line, outline, paragraph, scripted_model

SQL = 'SELECT sum(units) AS "Units", sum(revenue) AS "Revenue (USD)" FROM orders'
REGIONS = ("North", "South", "East", "West")
SMALL_FILE_MB, MOST_MEMORY_MB, MOST_STORED_MB = 10, 400, 15


def write_orders(path: Path, rows: int) -> int:
    """Returns the sum of the units."""
    chance, total = random.Random(0), 0
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["order", "day", "region", "units", "revenue"])
        for order in range(rows):
            total += (units := chance.randrange(1, 500))
            day = f"2024-{chance.randrange(1, 13):02}-{chance.randrange(1, 29):02}"
            revenue = f"{chance.uniform(5, 90_000):.2f}"
            writer.writerow([100_000 + order, day, chance.choice(REGIONS), units, revenue])
    return total


def plan(call: Call) -> dict[str, object]:
    return {**call.default(), "calculations": ["Total units and revenue in orders.csv"]}


def write(call: Call, total: int) -> dict[str, object]:
    cited = [label for label, text in call.passages.items() if f"| {total} |" in text]
    return {**call.default(), "blocks": [paragraph(line(f"Units came to {total}.", *cited))]}


def measure(rows: int) -> bool:
    with tempfile.TemporaryDirectory() as scratch, scripted_model() as model:
        docs, home = Path(scratch, "docs"), Path(scratch, "home")
        docs.mkdir()
        total = write_orders(docs / "orders.csv", rows)
        reply = {"calculations": [{"title": "Totals", "inputs": [], "sql": SQL}]}
        model.script |= {
            "spec_writer": lambda call: outline("Units by region"),
            "researcher_plan": plan,
            "calculator": lambda call: reply,
        }
        model.script["researcher"] = lambda call: write(call, total)
        question = "What are the total units and revenue of the orders in each region?"
        command = [sys.executable, "-m", "sounding", "research", question, "--depth", "quick"]
        env = {**model.env, "SOUNDING_HOME": str(home), "PYTHONPATH": str(process.ROOT)}
        finished = process.run([*command, "--docs", docs], env, Path(scratch))
        is_right = any(f"| {total} |" in call.prompt for call in model.calls)
        size, stored, index = (
            sum(file.stat().st_size for file in files if file.is_file()) / 1e6
            for files in (docs.iterdir(), home.glob("runs.sqlite*"), home.glob("index/**/*"))
        )
    memory = finished.total_bytes / 1e6
    print(
        f"{rows:,} rows, {size:.0f} MB: sum {'right' if is_right else 'WRONG'}, "
        f"{finished.seconds:.0f} s, peak {memory:.0f} MB, run {stored:.1f} MB, index {index:.1f} MB"
    )
    is_lean = memory < MOST_MEMORY_MB or size > SMALL_FILE_MB
    return is_right and is_lean and stored < MOST_STORED_MB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[180_000, 2_000_000])
    results = [measure(rows) for rows in parser.parse_args().rows]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
