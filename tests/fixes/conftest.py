"""Programs to fix, the data that they read, and a way to run them.

A file in `shapes/` or `refusals/` holds several programs. Each starts with `=== name | code | note`, and its lines
are marked as in a diff: `-` for the leaky program only, `+` for the fixed one only, and a space for both.
"""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from leaklint.cli import main
from tests.fixes import running


class Case(NamedTuple):
    name: str
    code: str
    note: str
    before: str
    after: str


def cases(folder):
    for file in sorted((Path(__file__).parent / folder).glob("*.txt")):
        for block in re.split(r"^=== ", file.read_text(), flags=re.MULTILINE)[1:]:
            head, *lines = block.rstrip().split("\n")
            name, code, note = [*head.split(" | "), ""][:3]
            before, after = ("".join(f"{line[1:]}\n" for line in lines if line[:1] != other) for other in "+-")
            yield Case(name, code, note, before, after)


def pytest_generate_tests(metafunc):
    for argument, folder in (("shape", "shapes"), ("refusal", "refusals")):
        if argument in metafunc.fixturenames:
            metafunc.parametrize(argument, list(cases(folder)), ids=lambda case: case.name)


def noise():
    rng = np.random.default_rng(0)
    return rng.normal(size=(200, 3000)), rng.integers(0, 2, 200)


def rare_noise():
    rng = np.random.default_rng(0)
    return rng.normal(size=(600, 20)), (rng.random(600) < 0.15).astype(int)


@pytest.fixture(scope="session")
def tables():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(50, 9, size=(120, 3)), columns=["a", "b", "c"])
    rows["text"] = [" ".join(f"w{word}" for word in rng.integers(0, 200, 6)) for _ in range(120)]
    rows["label"] = rng.integers(0, 2, 120)
    # The label is noise, but holds for a while: only a neighbour in time, or the same patient, gives it away.
    series = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=800), "level": np.arange(800.0)})
    series["label"] = np.arange(800) // 10 % 2
    visits = pd.DataFrame(np.repeat(rng.normal(size=(200, 2)), 4, axis=0), columns=["a", "b"])
    visits["patient_id"], visits["label"] = np.repeat(np.arange(200), 4), np.repeat(rng.integers(0, 2, 200), 4)
    return {
        "rows.csv": rows,
        "new.csv": rows[:30].drop(columns="label"),
        "series.csv": series,
        "visits.csv": visits.sample(frac=1, random_state=0),
    }


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text("")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def score(project, tables):
    """Run a program and return its `score`."""
    for name, table in tables.items():
        table.to_csv(project / name, index=False)

    return lambda code: running.run(code, noise=noise, rare_noise=rare_noise)["score"]


@pytest.fixture
def fix(project):
    return lambda *arguments: CliRunner().invoke(main, ["fix", *arguments], catch_exceptions=False)
