"""What `leaklint fix` does to files, and what it says."""

import codecs
import contextlib
import json
import os
import subprocess
import sys

import pytest

import leaklint
from leaklint.checks.remedies import LearnFromTraining
from leaklint.cli import fix as command
from leaklint.fixes import Left, plan, repair

IMPORTS = """\
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
"""
LOAD = "X, y = load_iris(return_X_y=True)  # café\n"
FIT = "X = StandardScaler().fit_transform(X)\n"
SCORE = 'print("é", cross_val_score(SVC(), X, y))'
LEAKY = IMPORTS + LOAD + FIT + SCORE
NEW_IMPORTS = IMPORTS.replace("from sklearn.pre", "from sklearn.pipeline import make_pipeline\nfrom sklearn.pre")
NEW_SCORE = SCORE.replace("SVC()", "make_pipeline(StandardScaler(), SVC())")
FIXED = NEW_IMPORTS + LOAD + NEW_SCORE

SAVED_AS = {
    "no last line break": lambda code: code.encode(),
    "crlf": lambda code: f"{code}\n".replace("\n", "\r\n").encode(),
    "byte order mark": lambda code: codecs.BOM_UTF8 + code.encode(),
    "coding line": lambda code: f"# coding: latin-1\n{code}\n".encode("latin-1"),
    "form feed": lambda code: f"# \f \u2028\n{code}\n".encode(),
    "mixed line breaks": lambda code: code.replace("café\n", "café\r\n").encode(),
    "magics": lambda code: f"# %%\n%matplotlib inline\n!ls\n{code}\n".encode(),
}


def notebook(*sources, as_list=True, **layout):
    cells = [{"cell_type": "markdown", "metadata": {}, "source": ["X = StandardScaler()"]}]
    for source in sources:
        lines = source.splitlines(keepends=True) if as_list else source
        cells.append({"cell_type": "code", "source": lines, "metadata": {"tiny": 1e-07}, "outputs": []})
    return json.dumps({"nbformat": 4, "cells": cells, "metadata": {"author": "é"}}, **layout)


@pytest.fixture
def script(project):
    path = project / "my model.py"
    path.write_bytes(LEAKY.encode())
    return path


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_a_script_keeps_the_way_it_was_saved(script, fix, save):
    script.write_bytes(save(LEAKY))
    assert fix().exit_code == 0
    assert script.read_bytes() == save(FIXED)


@pytest.mark.parametrize(
    "layout", [{"indent": 1, "ensure_ascii": False}, {"indent": 2}, {"separators": (",", ":")}, {"as_list": False}]
)
def test_only_the_source_strings_of_a_notebook_change(project, fix, layout):
    path = project / "model.ipynb"
    path.write_bytes(notebook("%matplotlib inline\n" + IMPORTS[:-1], LOAD + FIT[:-1], SCORE, **layout).encode())
    assert "model.ipynb:cell 3:2:5: LK102 fixed" in fix().stderr
    expected = notebook("%matplotlib inline\n" + NEW_IMPORTS[:-1], LOAD[:-1], NEW_SCORE, **layout)
    assert path.read_bytes() == expected.encode()


def test_a_cell_that_cannot_be_parsed_protects_its_names(project, fix):
    path = project / "model.ipynb"
    path.write_text(text := notebook(IMPORTS + LOAD + FIT, "plot(X[:, 0]", SCORE))
    assert "LK102 not fixed" in fix().stderr
    assert path.read_text() == text


def test_the_diff_is_a_patch_and_nothing_is_written(script, fix):
    result = fix("--diff")
    assert (result.exit_code, script.read_bytes()) == (1, LEAKY.encode())
    subprocess.run(["git", "apply"], input=result.stdout_bytes, check=True)
    assert script.read_bytes() == FIXED.encode()


@pytest.mark.skipif(os.name != "posix", reason="needs file modes and links")
def test_the_mode_and_a_link_are_kept(script, project, fix):
    script.chmod(0o751)
    (project / "link.py").symlink_to(script)
    fix("link.py")
    assert (script.read_bytes(), script.stat().st_mode & 0o777) == (FIXED.encode(), 0o751)
    assert (project / "link.py").is_symlink()


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="needs extended attributes")
def test_hard_links_and_extended_attributes_are_kept(script, project, fix):
    (project / "twin.txt").hardlink_to(script)
    with contextlib.suppress(OSError):  # not every file system has them
        os.setxattr(script, "user.origin", b"lab")
    before = script.stat().st_ino, script.stat().st_uid, os.listxattr(script)
    fix()
    assert (project / "twin.txt").read_bytes() == FIXED.encode()
    assert (script.stat().st_ino, script.stat().st_uid, os.listxattr(script)) == before


def test_a_write_that_fails_leaves_the_old_text(script, fix, monkeypatch):
    failures = [OSError(28, "No space left on device")]

    def sync(_):
        if failures:
            raise failures.pop()

    monkeypatch.setattr(os, "fsync", sync)
    assert (fix().exit_code, script.read_bytes()) == (2, LEAKY.encode())


def test_a_file_that_changes_meanwhile_is_left_alone(script, project, fix, monkeypatch):
    def plan_while_the_user_saves(*arguments):
        script.write_text("newer = True\n")
        return plan(*arguments)

    monkeypatch.setattr(command, "plan", plan_while_the_user_saves)
    result = fix()
    assert (result.exit_code, script.read_text()) == (2, "newer = True\n")
    assert "changed while it was being fixed" in result.stderr
    assert sorted(path.name for path in project.iterdir()) == [script.name, "pyproject.toml"]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("(", "the layout of the code"),
        ("StandardScaler().fit_transform(X[:])", "would remain"),
    ],
)
def test_a_rewrite_that_the_second_check_rejects_is_not_written(script, fix, monkeypatch, code, reason):
    def wrong(rewrite, remedy):
        rewrite.replace(rewrite.program.at(remedy.steps[0]), code)
        return True

    monkeypatch.setattr(repair, "TEMPLATES", [(LearnFromTraining, wrong)])
    assert reason in fix().stderr
    assert script.read_bytes() == LEAKY.encode()


def test_suppressed_and_unselected_findings_stay(script, fix):
    assert fix("--ignore", "LK102").stderr == "Nothing to fix.\n"
    assert script.read_bytes() == LEAKY.encode()
    script.write_bytes(kept := LEAKY.replace("transform(X)", "transform(X)  # leaklint: ignore[LK102] known").encode())
    assert (fix().exit_code, script.read_bytes()) == (0, kept)


def test_a_value_that_another_file_imports_stays(project, fix):
    (project / "prepare.py").write_bytes(LEAKY.encode())
    (project / "plot.py").write_text("from prepare import X\nprint(X)\n")
    assert fix().exit_code == 0
    assert FIT in (project / "prepare.py").read_text("utf-8")


def test_a_fit_in_another_file_is_fixed_there_unless_another_program_calls_it(project, fix):
    (project / "prepare.py").write_text(helper := IMPORTS + "def prepare(X):\n    " + FIT + "    return X\n")
    caller = IMPORTS.replace("cross_val_score", "train_test_split") + "from prepare import prepare\n" + LOAD
    caller += "a, b, c, d = train_test_split(prepare(X), y, random_state=0)\nprint(SVC().fit(a, c).score(b, d))\n"
    (project / "train.py").write_text(caller, "utf-8")
    (project / "serve.py").write_text("from prepare import prepare\nprint(prepare([[1.0]]))\n")
    assert "`prepare` may also be called from code that was not followed (serve.py:1:1)" in fix().stderr
    (project / "serve.py").unlink()
    assert "`prepare.py`, which is not among the paths to fix" in fix("train.py").stderr
    assert (project / "prepare.py").read_text() == helper
    assert fix().exit_code == 0
    assert "StandardScaler().fit(training_rows(X)).transform(X)" in (project / "prepare.py").read_text()


@pytest.mark.parametrize(("result", "is_fixed"), [("score", True), ("score, a", False)])
def test_a_function_with_unknown_callers_is_fixed_only_if_no_rows_leave_it(project, fix, result, is_fixed):
    helper = IMPORTS.replace("cross_val_score", "train_test_split") + "def study(X, y):\n    " + FIT
    helper += "    a, b, c, d = train_test_split(X, y, random_state=0)\n    score = SVC().fit(a, c).score(b, d)\n"
    (project / "study.py").write_text(f"{helper}    return {result}\n")
    (project / "train.py").write_text(f"{IMPORTS}from study import study\n{LOAD}print(study(X, y))\n", "utf-8")
    (project / "serve.py").write_text("from study import study\nHOOKS = [study]\n")
    assert (fix().exit_code == 0) is is_fixed
    assert ("scaler.fit_transform(a)" in (project / "study.py").read_text()) is is_fixed


def test_a_scaler_learns_from_the_rows_that_keras_does_not_hold_out(script, fix):
    network = "import keras\nmodel = keras.Sequential([keras.layers.Dense(3)])\n"
    script.write_text(
        IMPORTS + LOAD + FIT + network + "print(model.fit(X, y, validation_split=0.2).history)\n", "utf-8"
    )
    assert fix().exit_code == 0
    assert "return rows[: int(len(rows) * (1 - 0.2))]" in script.read_text("utf-8")


def test_a_setting_of_the_split_is_written_out_where_its_module_is_not_imported(project, fix):
    (project / "config.py").write_text("SHARE = 0.3\n")
    (project / "prepare.py").write_text(IMPORTS + "def prepare(X):\n    " + FIT + "    return X\n")
    caller = IMPORTS.replace("cross_val_score", "train_test_split") + "import config\nfrom prepare import prepare\n"
    caller += LOAD + "a, b, c, d = train_test_split(prepare(X), y, test_size=config.SHARE, random_state=0)\n"
    (project / "train.py").write_text(caller + "print(SVC().fit(a, c).score(b, d))\n", "utf-8")
    assert fix().exit_code == 0
    assert "train_test_split(rows, test_size=0.3, random_state=0)[0]" in (project / "prepare.py").read_text()


def test_the_runs_of_the_analyzer_do_not_grow_with_the_findings(script, fix, monkeypatch):
    runs, analyze = [], repair.Program
    monkeypatch.setattr(repair, "Program", lambda *arguments: runs.append(1) or analyze(*arguments))
    script.write_text(IMPORTS + (LOAD + FIT + SCORE + "\n") * 20, "utf-8")
    assert "Fixed 20 findings" in fix().stderr
    assert len(runs) == 2


def test_an_internal_error_writes_nothing_and_fails_the_run(script, fix, monkeypatch):
    monkeypatch.setattr(repair, "Program", lambda *_: 1 / 0)
    assert (fix().exit_code, script.read_bytes()) == (2, LEAKY.encode())


def test_a_missing_path_is_named(fix):
    result = fix("nowhere.py")
    assert result.exit_code == 2
    assert "nowhere.py" in result.stderr


def test_a_plan_is_made_for_the_unsaved_text(project):
    path = project / "unsaved.py"
    (finding,) = leaklint.check([path], buffers={path: LEAKY}).findings
    planned = plan([finding], {path: LEAKY})
    assert planned.texts[str(path)] == FIXED
    assert [(edit.line, edit.end_line) for edit in planned.edits(str(path))] == [(3, 3), (6, 7)]
    stale = plan([finding], {path: "\n" + LEAKY})
    assert stale.outcomes[finding] == {finding.place: Left("the file has changed since it was checked")}


def test_the_package_does_not_import_libcst():
    code = "import sys, leaklint.fixes; print('libcst' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_hook_can_keep_the_fix_away_from_excluded_files(project, script, fix):
    (project / "pyproject.toml").write_text('[tool.leaklint]\nexclude = ["my model.py"]\n')
    assert fix(script.name, "--force-exclude").exit_code == 0
    assert script.read_text("utf-8") == LEAKY
    assert fix(script.name).exit_code == 0
    assert script.read_text("utf-8") == FIXED


def test_an_unread_file_is_said_to_be_unchecked(project, fix):
    (project / "train.py").write_text(IMPORTS + "def broken(:\n")
    result = fix()
    assert "LK001 not checked: " in result.stderr
    assert "person's choice" not in result.stderr
