"""How often `sounding check` agrees with people on whether evidence supports a claim.

python -m benchmarks.support DATA_FOLDER [--cache FILE] [--model NAME] [--rows N]

The folder holds support.jsonl, with rows {id, set, claim, evidence, label}.
"""

import argparse
import asyncio
import json
import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np

from sounding.domain.base import digest
from sounding.evaluation.check.judging import judge
from sounding.tools.entailment import signals
from sounding.tools.entailment.rule import Rule, Signals

FITTED = ("fever-symmetric", "wice", "citecheck")
FOLDS = 5
REPEATS = 10
RIDGE = 0.1


class Row(NamedTuple):
    id: str
    set: str
    claim: str
    evidence: str
    label: str

    @property
    def good(self) -> bool:
        return self.label == "supported"

    @property
    def group(self) -> str:
        """FEVER Symmetric makes four rows of one pair; they must share a fold."""
        return re.sub(r"000000\d$", "", self.id)


def measure(rows: Sequence[Row], cache: Path | None) -> dict[Row, Signals]:
    known = json.loads(cache.read_text(encoding="utf-8")) if cache and cache.exists() else {}
    measured = {}
    for row in rows:
        if (key := digest([row.claim, row.evidence])) not in known:
            known[key] = asdict(signals(row.claim, row.evidence))
            if cache:
                cache.write_text(json.dumps(known), encoding="utf-8")
        measured[row] = Signals(**known[key])
    return measured


def fit(measured: dict[Row, Signals]) -> Rule:
    """A logistic regression in which each set weighs the same, and a threshold."""
    read = {row: each for row, each in measured.items() if each.entailment is not None}
    sizes = Counter(row.set for row in read)
    read = {row: each for row, each in read.items() if not each.vetoed}
    inputs = np.array([(each.log_odds, each.coverage, 1.0) for each in read.values()])
    good = np.array([row.good for row in read])
    counts = np.array([min(sizes.total() / 2 / sizes[row.set], 2) for row in read])
    weights = np.zeros(3)
    for _ in range(30):
        odds = 1 / (1 + np.exp(-inputs @ weights))
        curve = (inputs.T * (counts * odds * (1 - odds))) @ inputs + RIDGE * np.eye(3)
        weights += np.linalg.solve(curve, inputs.T @ (counts * (good - odds)) - RIDGE * weights)
    unread = [
        (s.coverage, r.good) for r, s in measured.items() if s.entailment is None and s.grounded
    ]
    threshold = max(
        (step / 100 for step in range(100)),
        key=lambda least: sum((share >= least) == good for share, good in unread),
    )
    per_log_odds, per_coverage, bias = weights.round(2).tolist()
    return Rule(per_log_odds, per_coverage, bias, threshold)


def cross_validate(measured: dict[Row, Signals]) -> list[tuple[Row, str]]:
    verdicts = []
    for seed in range(REPEATS):
        groups = sorted({row.group for row in measured})
        random.Random(seed).shuffle(groups)
        for fold in range(FOLDS):
            held = set(groups[fold::FOLDS])
            rule = fit({row: each for row, each in measured.items() if row.group not in held})
            verdicts += [(r, rule.verdict(each)) for r, each in measured.items() if r.group in held]
    return verdicts


def show(title: str, verdicts: Sequence[tuple[Row, str]]) -> None:
    print(f"\n{title}\n{'set':16} rows  balanced accuracy  bad passed  good refused")
    accuracies = {}
    for name in dict.fromkeys(sorted(row.set for row, _ in verdicts)):
        own = [(row, verdict == "supported") for row, verdict in verdicts if row.set == name]
        passed = mean(passes for row, passes in own if not row.good)
        refused = mean(not passes for row, passes in own if row.good)
        accuracies[name] = 1 - (passed + refused) / 2
        count = len({row for row, _ in own})
        print(f"{name:16} {count:4}  {accuracies[name]:17.3f}  {passed:10.0%}  {refused:12.0%}")
    print(f"mean of {', '.join(FITTED)}: {mean(accuracies[name] for name in FITTED):.3f}")


def show_labels(verdicts: Sequence[tuple[Row, str]]) -> None:
    print("\nPeople's labels for each verdict")
    for given in ("supported", "partial", "unsupported", "contradicted"):
        print(f"{given:13}", dict(Counter(row.label for row, v in verdicts if v == given)))


def sample(rows: Sequence[Row], count: int) -> list[Row]:
    """As many good rows as bad from each set, shuffled so that their order tells nothing."""
    rng, groups = random.Random(0), defaultdict(list)
    for row in rows:
        groups[row.set, row.good].append(row)
    drawn = [row for own in groups.values() for row in rng.sample(own, min(count // 2, len(own)))]
    return rng.sample(drawn, len(drawn))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps the model's outputs between runs")
    parser.add_argument("--model", help="measure this hosted model instead")
    parser.add_argument("--rows", type=int, help="a seeded sample of so many from each set")
    args = parser.parse_args()
    with (args.data / "support.jsonl").open(encoding="utf-8") as lines:
        rows = [Row(*(fields[name] for name in Row._fields)) for fields in map(json.loads, lines)]
    if args.rows:
        rows = sample(rows, args.rows)
    if args.model:
        given = asyncio.run(judge([(row.claim, row.evidence) for row in rows], args.model))
        verdicts = list(zip(rows, given, strict=True))
        show(args.model, verdicts)
    else:
        started = time.process_time()
        measured = measure(rows, args.cache)
        read = sum(each.entailment is not None for each in measured.values())
        print(f"{time.process_time() - started:.0f} s of CPU; the model read {read} rows")
        training = {row: each for row, each in measured.items() if row.set in FITTED}
        print(f"Shipped: {Rule()}\nFitted:  {fit(training)}")
        show(f"Cross-validated, {REPEATS} x {FOLDS} folds", cross_validate(training))
        verdicts = [(row, Rule().verdict(each)) for row, each in measured.items()]
        show("The shipped rule (fitted on these rows, except expertqa)", verdicts)
    show_labels(verdicts)


if __name__ == "__main__":
    main()
