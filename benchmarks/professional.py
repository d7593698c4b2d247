"""Check whole professional repositories: how many evaluations are followed, where trails end, and a sample to judge.

python benchmarks/professional.py BATCH --repos CLONES --keep TREES [--sample FILE]
"""

import argparse
import csv
import os
import random
from collections import Counter, defaultdict
from pathlib import Path

import samples

import leaklint
from leaklint.catalog import RULES
from leaklint.findings import Missing, Verdict
from leaklint.report.words import count_of_evaluations

SAMPLE_SIZE = 150
COLUMNS = ("repo", "commit", "folders", "path", "cell", "line", "code", "severity", "verdict", "why")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", help="a batch of corpus/professional.csv")
    parser.add_argument("--repos", type=Path, required=True, help="folder of clones, each named owner+name")
    parser.add_argument("--keep", type=Path, required=True, help="export the trees here, and reuse those that are")
    parser.add_argument("--sample", type=Path, help=f"write a seeded sample of {SAMPLE_SIZE} findings here")
    options = parser.parse_args()

    found: list[dict[str, object]] = []
    verdicts: Counter[Verdict] = Counter()
    missing: Counter[Missing | None] = Counter()
    losers: defaultdict[str, set[str]] = defaultdict(set)  # the repositories, by what ends a trail in them
    for row in samples.read_list(samples.CORPUS / "professional.csv"):
        if row["batch"] != options.batch:
            continue
        tree = options.keep.resolve() / row["repo"].replace("/", "+")
        if not tree.exists():
            samples.copy_repository({**row, "paths": ""}, options.repos, tree)
        report = leaklint.check([tree], cache=False, stories=True)
        print(row["repo"], count_of_evaluations(report.evaluations), *report.errors, flush=True)
        verdicts += report.evaluations
        for story in report.stories:
            if story.lost and not story.leaks:
                missing[story.missing] += 1
                losers[story.lost_call or story.lost.message].add(row["repo"])
        for each in [each for each in report.findings if RULES[each.code].is_leak]:
            place = {"path": os.path.relpath(each.place.path, tree), "cell": each.place.cell, "line": each.place.line}
            found.append({**row, **place, "code": each.code, "severity": each.severity, "why": each.message})

    print(f"\n{len(found)} findings; {count_of_evaluations(verdicts)}")
    print(f"followed: {1 - missing.total() / max(verdicts.total(), 1):.0%}")
    print("missing:", ", ".join(f"{link} {count}" for link, count in missing.most_common()))
    print("\nrepositories  where a trail ends")
    for cause, repositories in sorted(losers.items(), key=lambda pair: (-len(pair[1]), pair[0]))[:20]:
        print(f"{len(repositories):12}  {cause}")
    if options.sample:
        chosen = sorted(random.Random(0).sample(range(len(found)), min(len(found), SAMPLE_SIZE)))
        with options.sample.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore", lineterminator="\n")
            writer.writeheader()
            writer.writerows(found[index] for index in chosen)


if __name__ == "__main__":
    main()
