"""Measure the share of findings that `leaklint fix` removes from a folder of programs. Nothing is written.

python benchmarks/fix_reach.py FOLDER [--reasons] [--diffs]
python benchmarks/fix_reach.py NEW_FOLDER --repos CLONES --batch 3 --kind notebooks

The second form first fills the folder with repositories of corpus/fixing.csv. A `part` of 2/3 takes every third
program that matches `glob`, starting with the second.
"""

import argparse
import warnings
from collections import Counter
from difflib import unified_diff
from pathlib import Path

from samples import CORPUS, copy_repository, read_list

import leaklint
from leaklint import fixes
from leaklint.report.places import location
from leaklint.sources.document import load

CODES = ("LK101", "LK102", "LK103", "LK104", "LK501")


def cells(path: Path, text: str | None) -> list[str]:
    return [cell.python for cell in load(path, text).cells]


def compiles(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(code, "cell", "exec")
    except SyntaxError:
        return False
    return True


def fill(folder: Path, clones: Path, batch: str, kind: str) -> None:
    for row in read_list(CORPUS / "fixing.csv"):
        if (row["batch"], row["kind"]) == (batch, kind):
            root = folder / row["repo"].replace("/", "+")
            copy_repository(row | {"folders": "", "paths": ""}, clones, root)
            first, step = map(int, (row["part"] or "1/1").split("/"))
            programs = sorted(path for path in root.rglob("*") if path.suffix in (".py", ".ipynb"))
            listed = [path for path in programs if path.match(row["glob"] or "*")]
            for path in set(programs).difference(listed[first - 1 :: step]):
                path.unlink()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--reasons", action="store_true", help="list each finding that is left, with the reason")
    parser.add_argument("--diffs", action="store_true", help="print each rewrite")
    parser.add_argument("--repos", type=Path, help="a folder with a clone of each repository, named owner+name")
    parser.add_argument("--batch", default="1")
    parser.add_argument("--kind", choices=("notebooks", "projects"), default="notebooks")
    options = parser.parse_args()
    if options.repos:
        fill(options.folder, options.repos, options.batch, options.kind)

    report = leaklint.check([options.folder], select=CODES, jobs=1)
    plan = fixes.plan(report.findings)
    found, fixed, broken = Counter[str](), Counter[str](), []
    for finding, steps in plan.outcomes.items():
        left = {step: outcome for step, outcome in steps.items() if isinstance(outcome, fixes.Left)}
        found[finding.code] += 1
        fixed[finding.code] += not left
        for step, outcome in left.items() if options.reasons else ():
            print(f"{location(step)}: {finding.code} {outcome.reason}", outcome.look_at.line if outcome.look_at else "")
    for name, text in plan.texts.items():
        for old, new in zip(cells(Path(name), None), cells(Path(name), text), strict=True):
            if compiles(old) and not compiles(new):
                broken.append(name)
            if options.diffs and old != new:
                print(*unified_diff(old.split("\n"), new.split("\n"), name, name, n=1, lineterm=""), sep="\n")

    rows = [*((code, found[code], fixed[code]) for code in CODES), ("all", found.total(), fixed.total())]
    for label, count, gone in rows:
        print(f"{label:6}{gone:4} of {count:4} fixed" + (f"  {gone / count:.0%}" if count else ""))
    print(f"{len(plan.texts)} files rewritten, {len(set(broken))} of them no longer compile", *broken, sep="\n")
    print(f"{len(report.errors)} files or cells could not be checked")
    return bool(broken)


if __name__ == "__main__":
    raise SystemExit(main())
