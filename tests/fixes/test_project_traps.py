"""Projects and notebooks that were written to break a rewrite. `main` must run as before."""

import json
import re
import sys
from pathlib import Path

import pytest

import leaklint
from leaklint import fixes
from tests.fixes import running
from tests.fixes.test_traps import programs, whole, write_tables

TRAPS = programs((Path(__file__).parent / "project_traps.txt").read_text())


def files_of(trap):
    """`--- name` starts a file, and `%%` a further cell of a notebook."""
    for name, code in re.findall(r"^--- (.*)\n((?:(?!--- ).+\n)+)", trap, re.MULTILINE):
        cells = [{"cell_type": "code", "source": cell} for cell in whole(code).split("\n%%\n")]
        yield name, json.dumps({"cells": cells}) if name.endswith(".ipynb") else whole(code)


def code_of(path):
    """`%run` and `%time` are spelled out as what they do."""
    if path.suffix == ".py":
        return path.read_text()
    code = "\n".join("".join(cell["source"]) for cell in json.loads(path.read_text())["cells"])
    code = re.sub(r"(?m)^%%time\n|%time(it -n1 -r1)? ", "", code)
    return re.sub(r"(?m)^%run (\S+)$", lambda found: code_of(path.with_name(found[1])), code)


def run(folder, texts):
    for name, text in texts.items():
        (folder / name).write_text(text)
    sys.path.insert(0, str(folder))
    try:
        return running.run(code_of(next(folder.glob("main.*"))))["kept"]
    finally:
        sys.path.pop(0)
        for path in folder.glob("*.py"):
            sys.modules.pop(path.stem, None)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", TRAPS)
def test_a_project_runs_as_before(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write_tables(tmp_path)
    before = run(tmp_path, dict(files_of(TRAPS[name])))
    plan = fixes.plan(leaklint.check([tmp_path], cache=False, jobs=1).findings)
    assert plan.outcomes, "the trap has no leak to fix"
    assert "internal error" not in repr(plan.outcomes)
    assert not plan.texts or run(tmp_path, plan.texts) == before, plan.texts
