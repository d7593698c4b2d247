"""Generated programs are run before and after their fix. `LEAKLINT_FIX_PROGRAMS=3000` makes a long run of it."""

import difflib
import os

import numpy as np
import pandas as pd
import pytest

import leaklint
from leaklint import fixes
from tests.fixes import running
from tests.fixes.generated import program

FIRST = int(os.environ.get("LEAKLINT_FIX_SEED", "0"))
PROGRAMS = int(os.environ.get("LEAKLINT_FIX_PROGRAMS", "40"))


def customers():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(50, 9, size=(300, 3)), columns=["a", "b", "c"])
    table["label"] = (3 * table["a"] + table["b"] + rng.normal(0, 4, 300) > 208).astype(int)
    table["gaps"] = np.where(rng.random(300) < 0.2, np.nan, rng.normal(0, 0.1, 300))
    table["shop"] = [*rng.integers(0, 4, 280), *range(100, 120)]
    table["patient_id"] = np.arange(300) // 3
    return table


def run(code):
    names = running.run(code)
    return names["kept"], names["near"]


@pytest.mark.filterwarnings("ignore")
def test_what_does_not_depend_on_the_leak_stays_equal(project):
    customers().to_csv("customers.csv", index=False)
    path, session, compared, faults = project / "train.py", leaklint.Session(), 0, []
    for seed in range(FIRST, FIRST + PROGRAMS):
        before = program(seed)
        findings = leaklint.check([path], buffers={path: before}, cache=False, jobs=1, session=session).findings
        plan = fixes.plan(findings, {path: before})
        assert "internal error" not in repr(plan.outcomes), before
        if not (after := plan.texts.get(str(path))):
            continue
        try:
            kept, near = run(before)
        except Exception:
            continue
        compared += 1
        try:
            assert run(after) == (kept, pytest.approx(near, abs=0.2, rel=0.2))
        except Exception as fault:
            diff = difflib.unified_diff(before.split("\n"), after.split("\n"), n=99, lineterm="")
            faults.append("\n".join([f"seed {seed}: {fault!r}", *(x for x in diff if "import " not in x)]))
    print(f"{compared} programs compared")
    assert not faults, "\n\n".join(faults[:6])
    assert compared > PROGRAMS / 4
