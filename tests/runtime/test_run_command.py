"""`leaklint run` and `%load_ext leaklint`, each in a process of its own, beside plain Python."""

import json
import signal
import subprocess
import sys

import nbclient
import nbformat
import pytest

EVERYTHING = """
import atexit, hashlib, pickle, random, sys, threading, warnings
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.metrics import accuracy_score, make_scorer, precision_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline

class Doubled(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self
    def transform(self, X):
        return X * 2

random.seed(0), np.random.seed(0)
atexit.register(print, "at exit")
pipeline = make_pipeline(Doubled(), model)
print(cross_val_score(pipeline, X, y, cv=KFold(2, shuffle=True), n_jobs=2, scoring=make_scorer(accuracy_score)))
print(hashlib.sha1(pickle.dumps([model, accuracy_score, train_test_split, pd.read_csv])).hexdigest())
print(random.random(), np.random.random(), sys.argv, __name__, __file__, sys.path[0], input())
pd.read_csv("visits.csv", sep=",+")
precision_score([0, 1], [0, 0])
threading.Timer(0.1, lambda: print(model.predict(X_test).sum())).start()
model.predict(X_test.iloc[:, :2])
"""


def python(folder, *arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, input="typed\n", capture_output=True, text=True, timeout=200)


def run(folder, *arguments):
    return python(folder, "-m", "leaklint", "run", *arguments)


def test_the_program_is_not_disturbed(visits, leaky):
    (visits / "main.py").write_text(leaky + EVERYTHING)
    plain = python(visits, "main.py", "--format", "x")
    watched = run(visits, "--format", "json", "--output", "report.json", "main.py", "--format", "x")

    assert "ParserWarning" in plain.stderr
    assert "Traceback" in plain.stderr
    assert (watched.returncode, watched.stdout) == (plain.returncode, plain.stdout)
    assert watched.stderr.startswith(plain.stderr)
    assert {each["code"] for each in json.loads((visits / "report.json").read_text())} == {"LK401"}


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("pass", 0),
        ("sys.exit(3)", 3),
        ("sys.exit('why')", 1),
        ("signal.raise_signal(signal.SIGINT)", -signal.SIGINT),
        ("def broken(:", 1),
    ],
)
@pytest.mark.parametrize("how", [["main.py"], ["-m", "main"]], ids=["script", "module"])
def test_it_ends_as_python_does(tmp_path, ending, status, how):
    (tmp_path / "main.py").write_text(f"import os, signal, sys\nprint(sys.argv, 'numpy' in sys.modules)\n{ending}\n")
    plain, watched = python(tmp_path, *how, "-x"), run(tmp_path, *how, "-x")
    assert (watched.returncode, watched.stdout) == (plain.returncode, plain.stdout) == (status, plain.stdout)
    assert ("none was used on held-out rows" in watched.stderr) == (status == 0)
    assert watched.stderr.startswith(plain.stderr)


@pytest.mark.parametrize("arguments", [["missing.py"], ["--select", "LK9", "main.py"], ["--output", "a/b", "main.py"]])
def test_wrong_usage_is_refused_before_the_program_starts(tmp_path, arguments):
    (tmp_path / "main.py").write_text("print('ran')")
    done = run(tmp_path, *arguments)
    assert (done.returncode, done.stdout) == (2, "")


def test_a_notebook_is_reported_by_cell(visits, leaky):
    lines = leaky.splitlines(keepends=True)
    sources = [
        ("markdown", "# Title"),
        ("code", lines[:5]),
        ("code", ["%%time\n", *lines[5:7]]),
        ("code", ["\n", lines[7]]),
    ]
    cells = [{"cell_type": kind, "metadata": {}, "source": source} for kind, source in sources]
    (visits / "main.ipynb").write_text(json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}))

    done = run(visits.parent, "--format", "json", f"{visits.name}/main.ipynb")
    (finding,) = json.loads(done.stderr)
    assert done.returncode == 1
    assert [(each["cell"], each["line"]) for each in (finding, *finding["related"][:3])] == [
        (3, 2),
        (2, 4),
        (2, 5),
        (4, 2),
    ]


@pytest.mark.parametrize("is_scaled", [False, True])
def test_fix_is_recommended_only_for_a_leak_that_the_code_shows(visits, leaky, is_scaled):
    scaled = "from sklearn.preprocessing import scale\nX = scale(X)\n" * is_scaled
    (visits / "main.py").write_text(leaky.replace("X_train,", f"{scaled}X_train,", 1))
    report = run(visits, "main.py").stderr
    assert "error[LK401]" in report
    assert ("leaklint fix" in report) == is_scaled


def test_the_extension_reports_each_leak_once_after_its_cell(visits, leaky):
    lines = leaky.splitlines(keepends=True)
    cells = ["".join(lines[:4]), "%load_ext leaklint", "%leaklint measure", "".join(lines[4:]), lines[7]]
    cells += ["%unload_ext leaklint", "print(train_test_split.__code__.co_filename)"]
    session = f"""
import sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
for cell in {cells!r}:
    print("next cell", file=sys.stderr)
    shell.run_cell(cell, store_history=True).raise_error()
"""
    done = python(visits, "-c", f"import os; os.environ['IPYTHONDIR'] = 'ipython'{session}")
    reports = done.stderr.split("next cell\n")[1:]
    assert [bool(each) for each in reports] == [False, False, False, True, False, False, False], done.stderr
    assert "session.ipynb:cell 4:2:36" in reports[3]
    assert "= measured: your model" in reports[3]
    assert "sklearn" in done.stdout.splitlines()[-1]


def test_the_extension_works_in_a_jupyter_kernel(visits, leaky, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(visits / "jupyter"))
    lines = leaky.splitlines(keepends=True)
    sources = ["%load_ext leaklint\n%leaklint measure", "".join(lines[:5]), "1 / 0", "".join(lines[5:7])]
    sources += ["\nmodel.score(X_test, y_test) > 0.9", lines[7]]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    nbclient.execute(notebook, cwd=str(visits), allow_errors=True, timeout=200)

    reports = ["".join(each.text for each in x.outputs if each.get("name") == "stderr") for x in notebook.cells]
    assert [bool(each) for each in reports] == [False, False, False, False, True, False], reports
    for part in ("error[LK401]", "session.ipynb:cell 4:1:36", "cell 5:2:1", "= measured:", 'group-columns = ["code"]'):
        assert part in reports[4]
    assert ".py" not in reports[4]  # the kernel's launcher is no part of the program
    assert [each.data["text/plain"] for each in notebook.cells[4].outputs if "data" in each] == ["True"]


def test_check_imports_none_of_the_watcher(visits, leaky):
    (visits / "main.py").write_text(leaky)
    imported = python(visits, "-X", "importtime", "-m", "leaklint", "check", "--no-cache", "main.py").stderr
    assert "leaklint.checks" in imported
    assert not any(name in imported for name in ("leaklint.runtime", ".observed", "numpy"))
