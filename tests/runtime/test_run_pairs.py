"""Pairs of programs whose leak shows only in the data or the run. `bad.py` names the kinds that it may be called."""

import runpy
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

import leaklint
from tests.watching import watched

KINDS = {
    "pre": "LK101 LK102 LK103",
    "reuse": "LK201 LK202 LK203",
    "time": "LK301",
    "group": "LK401",
    "overlap": "LK501 LK502 LK504",
    "target": "LK603",
}


@pytest.mark.parametrize("pair", sorted(Path(__file__).with_name("runs").iterdir()), ids=lambda path: path.name)
def test_the_leaky_program_gets_one_finding_and_its_twin_none(pair, tmp_path):
    shutil.copytree(pair, tmp_path, dirs_exist_ok=True)
    with chdir(tmp_path):
        runpy.run_path(str(tmp_path / "make_data.py"))
    (tmp_path / "make_data.py").unlink()  # or the static check reads how the data was made
    kinds = (pair / "bad.py").read_text().partition("\n")[0].split()[2:]

    (finding,) = watched(tmp_path / "bad.py").findings
    assert any(finding.code in KINDS[kind] for kind in kinds)
    assert watched(tmp_path / "good.py").findings == []

    # `check` does not see most of these leaks, and must still leave the comment that accepts one.
    lines = (tmp_path / "bad.py").read_text().split("\n")
    lines[finding.place.line - 1] += f"  # leaklint: ignore[{finding.code}]"
    (tmp_path / "bad.py").write_text("\n".join(lines))
    assert "LK003" not in [each.code for each in leaklint.check([tmp_path / "bad.py"], cache=False).findings]
