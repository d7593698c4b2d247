"""The text tests follow the library models, so that a new library takes no Python."""

import json
import os
import shutil
import subprocess
import sys
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path

import pytest

import leaklint
from leaklint.cache import Cache
from leaklint.models import catalog
from leaklint.project.signs import Sign
from leaklint.project.summary import Evidence
from leaklint.project.tables import matches
from leaklint.project.workspace import Workspace

FITTING = {"split", "splitter", "cross-validate", "train", "fit", "backward", "resample"}
NEW_LIBRARY = """
modules = ["fastboost"]

[[function]]
names = "grow"
does = "train"
takes = { data = [0], target = [1] }

[[function]]
names = "carve_*"
does = "split"

[[function]]
names = "whiten"
does = "fit-transform"

[[function]]
names = "stash"
does = "save"
takes = { data = [0], path = [1] }

[[function]]
names = "grade"
does = "score"
takes = { model = [0], data = [1], target = [2] }
"""


def modelled(*effects):
    """Each name once, with one of the libraries that have it. Only stubs call those of `leaklint`."""
    found = {
        name.replace("*", "X"): module
        for module in catalog().files.keys() - {"leaklint"}
        for name, model in catalog().package(module).calls()
        if model.does in effects or (model.does == "stub" and "fits" in model.traits and "fit" in effects)
        # Fresh data comes from a library, and an optimiser's step only says where a fit takes effect.
        if model.traits.isdisjoint(("fresh", "updates"))
    }
    assert found
    return [pytest.param(module, name, id=name) for name, module in sorted(found.items())]


@pytest.fixture
def read(tmp_path):
    """What the index makes of a file with this text."""
    path = str(tmp_path / "script.py")
    return lambda question, text: getattr(Workspace({path: text}, Cache(None)).index, question)(path)


def calling(module, name, argument):
    return f"import {module}\ndef function():\n    prepare()\n    owner.{name}({argument})\n"


@pytest.mark.parametrize(("module", "name"), modelled("save"))
def test_every_modelled_save_is_seen_in_the_text(read, module, name):
    text = calling(module, name, "'features'")
    tables = read("tables", text)
    assert "features" in (tables.mentioned if tables.saves_unnamed else tables.saved)
    assert read("outline", text).definitions[0].saves


@pytest.mark.parametrize(("module", "name"), modelled("load"))
def test_every_modelled_load_is_seen_in_the_text(read, module, name):
    tables = read("tables", calling(module, name, "'features.bin'"))
    assert "features" in (*tables.loaded, *tables.mentioned)


@pytest.mark.parametrize(("module", "name"), modelled(*FITTING))
def test_every_modelled_fit_or_split_makes_a_function_worth_running(read, module, name):
    assert read("outline", calling(module, name, "rows")).definitions[0].sign is Sign.FITS


def test_a_word_of_one_library_is_no_sign_without_its_import(read):
    assert read("outline", calling("torch", "auto_arima", "rows")).definitions[0].sign is Sign.NONE


@pytest.mark.parametrize(("module", "is_ml"), [("xgboost", True), ("ogb", True), ("tpot", True), ("scipy", False)])
def test_importing_an_ml_library_gets_a_file_analysed(read, module, is_ml):
    assert (read("summary", f"import {module}\n").evidence > Evidence.NONE) == is_ml


def test_no_library_with_a_model_file_is_listed_as_unmodelled():
    assert catalog().files.keys().isdisjoint(catalog().conventions.unmodelled)


def test_a_new_library_with_words_of_its_own_takes_one_model_file(tmp_path):
    copy, project = tmp_path / "installed" / "leaklint", tmp_path / "project"
    shutil.copytree(Path(leaklint.__file__).parent, copy)
    (project / ".git").mkdir(parents=True)
    (project / "make.py").write_text(
        "import fastboost, pandas\ndef main():\n    rows = fastboost.whiten(pandas.read_csv('a.csv'))\n"
        "    fastboost.stash(rows, 'b.csv')\n"
    )
    (project / "job.py").write_text(
        "import fastboost, pandas\ndef job(y):\n    a, b, c, d = fastboost.carve_rows(pandas.read_csv('b.csv'), y)\n"
        "    print(fastboost.grade(fastboost.grow(a, c), b, d))\n"
    )

    def found():
        words = [sys.executable, "-m", "leaklint", "check", "--no-cache", "--format", "json"]
        done = subprocess.run(
            words, cwd=project, env=os.environ | {"PYTHONPATH": str(copy.parent)}, capture_output=True
        )
        return [(each["path"], each["line"], each["code"]) for each in json.loads(done.stdout)]

    assert found() == []
    (copy / "models" / "libraries" / "fastboost.toml").write_text(NEW_LIBRARY)
    assert found() == [("make.py", 3, "LK101")]


def test_computed_parts_of_a_name_match_as_shell_wildcards_do():
    keys = ["".join(letters) for size in range(5) for letters in product("ab", repeat=size)]
    patterns = ["".join(letters) for size in range(6) for letters in product("ab*", repeat=size)]
    assert all(matches(key, pattern) == fnmatchcase(key, pattern) for key in keys for pattern in patterns)
